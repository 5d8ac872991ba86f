#!/bin/bash
# worker.sh LEDGER BATCH: runs a hand. Its tasks come in chains; each lane takes the next chain and runs it in order.
# The last lane to finish runs the final chain, which waits for all the others. After `budget` seconds no more tasks
# start, and the rest are given back to be placed afresh.
# shellcheck disable=SC2034,SC2154 # shared with attempt.sh and the batch's files
ledger=$1 number=$2
workdir=${ledger%/*/*} batch=$ledger/batches/$number grace=5
# shellcheck source=/dev/null
source "$ledger/../bin/ledger.sh" && source "$ledger/../bin/attempt.sh" && cd "$batch" || exit
[[ ! -L claim ]] && : >>"$ledger/journals/$number" && claim claim || exit
# Sets budget, lanes (each one's variables) and chains (where each starts, and then the final one).
# shellcheck source=/dev/null
source ./hand
# What a lane holds in memory it pays for at every fork, so the lanes read the chains' ends and the rows as they go.
last=${chains[${#chains[@]} - 1]} total=$(wc -l <tasks)
printf '%s\n' "${chains[@]:1}" >ends && exec 5<ends 6<tasks || exit
unset chains
chmod +x ./*.sh
SECONDS=0 interrupted=
trap 'interrupted=1' TERM

# The lanes share one line, which they pass through a pipe under a lock: the next row, how many lanes are busy,
# and whether every chain so far has succeeded.
exec 7<> <(:) 8<> <(:)
lock() {
  until read -r -n 1 -u 7; do :; done
  until read -r -u 8 next busy whole; do :; done
}
unlock() {
  echo "$next $busy $whole" >&8
  printf . >&7
}

must_stop() { [[ $interrupted || ! -d $batch ]] || is_cancelled "$number"; }

run_task() {
  local cause='' code child now ending
  eval "$1"
  note start "$number" "$task" "$attempt" "$HOSTNAME" || return
  begin_attempt ${limit:+timeout --kill-after=10 "$limit"}
  await_attempt
  [[ $limit ]] && ((code == 124 || code == 137)) && ((now - started >= limit * 1000 - 1000)) && cause=timeout
  # A scheduler signals one process after another, and the task may have been first.
  [[ $code != 143 || $interrupted || -e $batch/stopping ]] || sleep 1
  [[ -z $interrupted ]] || cause=preempted
  [[ ! -e $batch/stopping || $interrupted ]] || cause=cancelled
  judge_attempt
  code=$?
  kill -KILL -- "-$child" 2>/dev/null
  note end "$number" "$ending"
  ((code == 0)) || ring "$number.$position"
  return "$code"
}

# run_chain FROM TO, with its rows in `rows`
run_chain() {
  for ((position = $1; position < $2; position++)); do
    must_stop || ((position > $1 && SECONDS >= budget)) && break
    run_task "${rows[position - $1]}" || { ((++position)) && break; }
    ((position + 1 < $2)) || return 0
  done
  ((position == $2)) || note returned "$number" "$position" "$2"
  return 1
}

run_lane() {
  local ok=1 from rows
  eval "export ${lanes[$1]}"
  trap 'interrupted=1' TERM
  trap - INT QUIT
  set -m # a process group for each task
  while lock && whole=$((whole && ok)) && ((next < last)); do
    from=$next
    read -r -u 5 next
    mapfile -t -n $((next - from)) -u 6 rows
    unlock
    run_chain "$from" "$next" || ok=0
  done
  ((busy--))
  unlock
  if ((busy > 0)); then
    note free "$number" "$1"
    ring "$number.lane$1"
  elif ((whole && SECONDS < budget)); then
    mapfile -t -u 6 rows
    run_chain "$last" "$total"
  fi
}

give_back() {
  lock
  if ((next < last)); then
    note returned "$number" "$next" "$total"
    ring "$number.returned"
    next=$last whole=0
  fi
  unlock
}

note taken "$number" "$HOSTNAME"
next=0 busy=${#lanes[@]} whole=1
unlock
# The lanes hold this pipe open, so its end is theirs.
exec 9< <(for lane in "${!lanes[@]}"; do run_lane "$lane" & done)
stopped_at='' open=1
while
  read -r -t 0.2 -u 9
  (($? > 128))
do
  if [[ $open ]] && ((SECONDS >= budget)); then open='' && give_back; fi
  must_stop || continue
  if [[ -z $stopped_at ]]; then
    stopped_at=$SECONDS
    : >stopping
    signal_marked TERM "$batch" $$
  fi
  ((SECONDS - stopped_at < 5)) || signal_marked KILL "$batch" $$
done

# A lane that was killed has left its task running, and a stopped hand must leave nothing.
if must_stop || ! { read -r -t 1 -u 8 next busy whole && ((busy == 0)); }; then
  for _ in {1..50}; do signal_marked KILL "$batch" $$ || break; done
fi
note "done" "$number" 0 && : >"done" && ring "$number.done"

empty=()
for log in logs/*; do [[ -s $log ]] || empty+=("$log"); done
rm -f -- "${empty[@]}"
