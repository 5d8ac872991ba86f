# shellcheck shell=bash disable=SC2154 # `ledger` is the caller's
# A ledger is the folder `.muster/<generation>.<cluster>` in a run's folder:
#   batches/N/   what a batch runs, its claim, its receipt and its logs
#   cancelled/N  a tombstone: nothing of that batch may start; `closed` is one for all
#   claims/      a folder for each attempt that a scheduler has started
#   inbox/       records, a file each, put there by rename; one named *.now is worth reporting at once
#   journals/N   a worker's records, appended on one host
#   reports/N/   what the watch has gathered from those two, never changed again
#   nodes/NAME/  the hands that a pilot is to start

# Sets `now`, in epoch milliseconds.
clock() {
  if [[ ${EPOCHREALTIME-} ]]; then now=$((${EPOCHREALTIME/[.,]/} / 1000)); else printf -v now '%(%s)T000' -1; fi
}

# post FILE KIND BATCH FIELD...
post() {
  local now draft=$ledger/inbox/.$HOSTNAME.$BASHPID
  clock
  echo "$2 $3 $now ${*:4}" >"$draft" && mv "$draft" "$ledger/inbox/$1"
}

# note KIND BATCH FIELD...
note() {
  local now
  clock
  echo "$1 $2 $now ${*:3}" >>"$ledger/journals/$2"
}

ring() { : >"$ledger/inbox/$1.now"; }

# Text as one field of a record.
encode() {
  printf '='
  base64 -w0
}

is_cancelled() { [[ -e $ledger/cancelled/$1 || -e $ledger/closed ]]; }

# Sets `identity`: a process id means nothing without its host, its boot and its start time.
identify() {
  local boot stat fields
  read -r boot </proc/sys/kernel/random/boot_id
  read -r stat 2>/dev/null <"/proc/$1/stat"
  read -r -a fields <<<"${stat##*) }"
  [[ ${fields[0]-Z} != Z ]] || fields=()
  identity="$HOSTNAME $boot $1 ${fields[19]-}"
}

# Makes a claim that says whose it is, in one step that is atomic on NFS too. It is never broken for its age.
claim() {
  local identity
  identify "$BASHPID"
  ln -sT "$identity" "$1" 2>/dev/null
}

# Whether the holder of a claim is known to be dead. Sets `rebooted`.
is_abandoned() {
  local holder host boot pid identity
  holder=$(readlink "$1") || return
  read -r host boot pid _ <<<"$holder"
  [[ $host == "$HOSTNAME" ]] || return
  identify "$pid"
  [[ $identity == "$host $boot "* ]] && rebooted=0 || rebooted=1
  [[ $identity != "$holder" ]]
}

# Signals every session that has a process with MUSTER_BATCH=MARK, and fails if there is none. Going by the mark,
# and never by a stored process id, means that a reused id is never signalled.
# signal_marked SIGNAL MARK [SPARED_GROUP]
signal_marked() {
  local path stat state group session entry found=1
  local -A sessions=() marked=()
  for path in /proc/[0-9]*; do
    [[ -O $path ]] || continue
    read -r stat <"$path/stat" || continue
    stat=${stat##*) }
    state=${stat%% *} stat=${stat#* * } group=${stat%% *} stat=${stat#* } session=${stat%% *}
    [[ $state != Z && $session != 0 ]] || continue
    [[ $group == "${3-}" ]] || sessions[${path#/proc/}]=$session
    [[ ${marked[$session]-} ]] || while IFS= read -r -d '' entry; do
      [[ $entry != "MUSTER_BATCH=$2" ]] || marked[$session]=1
    done <"$path/environ"
  done 2>/dev/null
  for path in "${!sessions[@]}"; do
    [[ ${marked[${sessions[$path]}]-} ]] && kill "-$1" "$path" 2>/dev/null && found=0
  done
  return "$found"
}

# In a session of its own, with no stream of ours, a worker outlives the command that started it.
start_worker() {
  local folder=$ledger/batches/$1
  (
    # Every task would inherit ignored signals and open files, such as those of the local stack's table.
    trap - INT QUIT
    for file in /dev/fd/*; do file=${file##*/} && ((file > 2)) && exec {file}>&-; done
    MUSTER_BATCH=$folder exec setsid bash "$ledger/../bin/worker.sh" "$ledger" "$1"
  ) </dev/null &>>"$folder/worker.log" &
}

# Ends the hands whose worker has died on this host, and what they left running.
bury_workers() {
  local journal folder rebooted
  for journal in "$ledger"/journals/*; do
    folder=$ledger/batches/${journal##*/}
    [[ -e $journal && ! -e $folder/done ]] || continue
    is_abandoned "$folder/claim" || continue
    [[ ! -e $folder/done ]] || continue
    signal_marked KILL "$folder" && continue
    # A line that the worker left unfinished must not swallow this one.
    echo >>"$journal" && note "done" "${journal##*/}" "$rebooted" && : >"$folder/done" && ring "${journal##*/}.buried"
  done
}
