# shellcheck shell=bash
# Watches the ledgers of one site until one has something worth reporting, then prints what is new in all of them.
# Reading consumes nothing: a report stays until a later watch is given a cursor beyond it.
# Its caller defines `query`, if there is a scheduler to ask, and `alarm`.
names=() ledgers=() cursors=() quorums=() queue_times=() eager=()

# follow NAME LEDGER CURSOR QUORUM QUEUE_TIME EAGER. NAME starts with the run's id.
follow() { names+=("$1") ledgers+=("$2") cursors+=("$3") quorums+=("$4") queue_times+=("$5") eager+=("$6"); }

# Sets `last` to the newest report from CURSOR on, and `read_to` to how many lines of each journal it has taken.
find_last() {
  local journal lines report
  last=$1 read_to=()
  # A watch that comes late has an old cursor, and the reports just after that have been removed.
  for report in "$ledger"/reports/*; do ((${report##*/} <= last)) || last=${report##*/}; done
  while [[ -d $ledger/reports/$((last + 1)) ]]; do ((++last)); done
  while read -r journal lines; do read_to[journal]=$lines; done <"$ledger/reports/$last/offsets"
} 2>/dev/null

# Sets `fresh` to a journal's whole lines that no report has taken.
read_journal() {
  mapfile -s "${read_to[${1##*/}]-0}" fresh <"$1" || fresh=()
  ((${#fresh[@]} == 0)) || [[ ${fresh[${#fresh[@]} - 1]} == *$'\n' ]] || unset "fresh[${#fresh[@]} - 1]"
  ((${#fresh[@]}))
} 2>/dev/null

has_news() {
  local files=("$ledger"/inbox/*) journal last read_to fresh
  ((${#files[@]})) && return
  find_last "$1"
  for journal in "$ledger"/journals/*; do read_journal "$journal" && return; done
  return 1
}

# Moves the inbox and the journals' new lines into the next report. Of two watches that race, one's rename fails.
gather() {
  local files=("$ledger"/inbox/*) draft=$ledger/reports/.$HOSTNAME.$BASHPID finished=() journal n last read_to fresh
  has_news "$1" && mkdir -p "$draft" || return
  find_last "$1"
  {
    for ((n = 0; n < ${#files[@]}; n += 500)); do cat -- "${files[@]:n:500}" || return; done
    for journal in "$ledger"/journals/*; do
      read_journal "$journal" && { printf %s "${fresh[@]}" || return; }
      [[ ${#fresh[@]} != 0 && ${fresh[${#fresh[@]} - 1]} == 'done '* ]] && finished+=("$journal")
      echo "${journal##*/} $((${read_to[${journal##*/}]-0} + ${#fresh[@]}))" >&3 || return
    done
  } >"$draft/records" 3>"$draft/offsets"
  mv -T "$draft" "$ledger/reports/$((last + 1))" || { rm -rf "$draft" && return; }
  files+=("${finished[@]}")
  for n in "$ledger"/reports/*; do ((${n##*/} >= $1)) || files+=("$n"); done
  for ((n = 0; n < ${#files[@]}; n += 500)); do rm -rf -- "${files[@]:n:500}"; done
} 2>/dev/null

# Asks the scheduler once for all runs, and leaves each its own rows.
ask() {
  local asked=$1 text code n rows row alarms known
  text=$( (query) 2>"${ledgers[0]}/query.err")
  code=$?
  ((code == 0)) || text=$(tail -c 500 "${ledgers[0]}/query.err")
  mapfile -t text <<<"$text"
  for n in "${!ledgers[@]}"; do
    ledger=${ledgers[n]} rows='' alarms=$code
    for row in "${text[@]}"; do
      [[ $code != 0 || $row == *".${names[n]%% *}."* ]] || continue
      rows+=$row$'\n'
      # shellcheck disable=SC2053,SC2154 # it is a pattern
      [[ $code == 0 && $row == $alarm ]] && alarms+=$row
    done
    rows=$(printf %s "$rows" | encode) alarms=$(cksum <<<"$alarms")
    known=('' '' '=' "$(cksum <<<0)")
    [[ ! -e $ledger/queue ]] || mapfile -t known <"$ledger/queue"
    printf '%s\n' "$asked" "$code" "$rows" "$alarms" >"$ledger/.queue.$BASHPID" && mv "$ledger"/{".queue.$BASHPID",queue}
    if [[ ${eager[n]} == 1 || $alarms != "${known[3]}" ]]; then
      ring "queue.$asked"
    elif [[ $rows != "${known[2]}" ]]; then
      : >"$ledger/inbox/queue.news"
    fi
  done
}

# The time of the last question is kept in the ledgers, so the period holds from one watch to the next.
ask_if_due() {
  local asked=0 opened=$now time
  declare -F query >/dev/null || return 0
  for ledger in "${ledgers[@]}"; do
    read -r time <"$ledger/asked" && ((time > asked)) && asked=$time
    read -r time <"$ledger/opened" && ((time < opened)) && opened=$time
  done 2>/dev/null
  ((now - (asked ? asked : opened) >= $1 * 1000)) || return 0
  for ledger in "${ledgers[@]}"; do echo "$now" >"$ledger/asked"; done 2>/dev/null
  ask "$now" </dev/null &>/dev/null &
}

# After a gather that failed, tells a full disk from a race with another watch, and takes its draft away.
is_full() {
  local draft=$ledger/reports/.$HOSTNAME.$BASHPID full=0
  mkdir -p "$draft" && echo >"$draft/probe" && full=1
  rm -rf "$draft"
  return "$full"
} 2>/dev/null

report() {
  local n queue last read_to full
  for n in "${!ledgers[@]}"; do
    ledger=${ledgers[n]} queue=(0) full=''
    [[ -d $ledger/inbox ]] || { echo "missing ${names[n]}" && continue; }
    [[ ! -e $ledger/queue ]] || mapfile -t queue <"$ledger/queue"
    # Without all the records from before it, the scheduler's reply would make finished tasks look lost.
    gather "${cursors[n]}" || ! has_news "${cursors[n]}" || { queue=(0) && is_full && full=1; }
    find_last "${cursors[n]}"
    [[ $full ]] && ((last == cursors[n])) && echo "full ${names[n]}" && continue
    echo "ledger ${names[n]} $last"
    ((queue[0] <= queue_times[n])) || echo "queue ${queue[*]:0:3}"
    while ((cursors[n]++ < last)); do echo "$(<"$ledger/reports/${cursors[n]}/records")" || return; done
  done
}

# Whether a ledger has a record that may unblock something. Also lowers `quiet`, the time since the last order.
is_urgent() {
  local files ordered=0 quorum
  read -r ordered quorum 2>/dev/null <"$ledger/ordered"
  ((ordered > 0 && now - ordered < quiet)) && quiet=$((now - ordered))
  ((ordered >= began - 2000 && ordered > 0 && quorum < quorums[$1])) && quorums[$1]=$quorum
  files=("$ledger"/inbox/*.now)
  ((${#files[@]})) || [[ -d $ledger/reports/$((cursors[$1] + 1)) ]] && return
  files=("$ledger"/inbox/*.end)
  ((${#files[@]} >= quorums[$1]))
}

# Other records are gathered for a tenth of the time since the last order, so their reports thin out as a wave goes on.
# watch_ledgers PERIOD LONGEST_GATHER LONGEST_WATCH, in seconds
watch_ledgers() {
  local now began checked quiet n pause
  shopt -s nullglob extglob
  clock
  began=$now checked=$((now - 700))
  while ((now - began < $3 * 1000)); do
    quiet=$(($2 * 10000))
    for n in "${!ledgers[@]}"; do ledger=${ledgers[n]} && is_urgent "$n" && break 2; done
    if ((now - checked >= 1000)); then
      checked=$now
      ask_if_due "$1"
      for n in "${!ledgers[@]}"; do
        ledger=${ledgers[n]}
        bury_workers
        ((now - began >= 1000 && now - began >= quiet / 10)) && has_news "${cursors[n]}" && break 2
      done
    fi
    ((now - began >= quiet)) || quiet=$((now - began))
    if ((quiet < 2000)); then pause=0.01; elif ((quiet < 30000)); then pause=0.04; else pause=0.25; fi
    # A line, or the end of the input, says to report now.
    read -r -t "$pause"
    (($? > 128)) || break
    clock
  done
  report
}
