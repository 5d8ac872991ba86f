#!/bin/bash
# task.sh LEDGER BATCH POSITION: what a scheduler runs for one task of an array.
# shellcheck disable=SC2034,SC2154 # shared with attempt.sh and the batch's table
ledger=$1 number=$2 position=$3
workdir=${ledger%/*/*} batch=$ledger/batches/$number grace=20 cause=
# shellcheck source=/dev/null
source "$ledger/../bin/ledger.sh" && source "$ledger/../bin/attempt.sh" || exit
mapfile -t -s "$position" -n 1 row <"$batch/tasks" && eval "${row[0]}" || exit

# An attempt runs once, however often it was submitted. Taking the claim before it shuts out a straggler.
is_cancelled "$number" && exit 1
claims=$ledger/claims/$((task / 1000))
[[ -d $claims ]] || mkdir -p "$claims" || exit
((attempt == 1)) || mkdir -p "$claims/$task.$((attempt - 1))"
mkdir "$claims/$task.$attempt" || exit
post "$number.$position.start" start "$number" "$task" "$attempt" "$HOSTNAME" || exit
is_cancelled "$number" && exit 1

# A task that is told to stop may well exit 0, once it has saved its work.
trap 'cause=signal' TERM
trap 'kill -USR1 "$child"' USR1
trap 'kill -USR2 "$child"' USR2
begin_attempt
await_attempt
((code <= 128)) || cause=signal
if judge_attempt; then
  post "$number.$position.end" end "$number" "$ending"
  empty=()
  for stream in "$log".{out,err}; do [[ -s $stream ]] || empty+=("$stream"); done
  rm -f -- "${empty[@]}"
else
  post "$number.$position.now" end "$number" "$ending"
  exit $((code ? code : 1))
fi
