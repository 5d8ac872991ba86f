#!/bin/bash
# pilot.sh LEDGER NODE [BATCH]: starts the hands that are posted to a node, which the head cannot start itself.
# With BATCH it is a packed allocation: it says when it has started and ended, and gives up if nothing comes.
ledger=$1 node=$2 number=${3-}
# shellcheck source=/dev/null
source "$ledger/../bin/ledger.sh" || exit
mailbox=$ledger/nodes/$node idle_limit=120 interrupted=
is_cancelled "${number:-$node}" && exit
mkdir -p "$mailbox" || exit
exec {nothing}<> <(:)
trap 'interrupted=1' TERM

[[ -z $number ]] || post "$number.taken.now" taken "$number" "$HOSTNAME"
workers=() busy_at=$SECONDS checked_at=$SECONDS
until [[ $interrupted || ! -d $mailbox ]] || is_cancelled "${number:-$node}"; do
  for hand in "$mailbox"/*; do
    [[ -e $hand ]] || continue
    start_worker "${hand##*/}"
    workers+=($!) busy_at=$SECONDS
    rm -f "$hand"
  done
  if ((SECONDS > checked_at)); then
    checked_at=$SECONDS
    for n in "${!workers[@]}"; do
      if kill -0 "${workers[n]}" 2>/dev/null; then busy_at=$SECONDS; else unset "workers[n]"; fi
    done
    bury_workers
    [[ $number ]] && ((SECONDS - busy_at > idle_limit)) && break
  fi
  if ((SECONDS - busy_at < 5)); then pause=0.02; else pause=0.25; fi
  read -r -t "$pause" -u "$nothing"
done

# Each is a child that has not been waited for, so its id is still its own.
for worker in $(jobs -pr); do kill -TERM -- "-$worker"; done 2>/dev/null
trap '' TERM
for worker in "${workers[@]}"; do wait "$worker"; done
[[ -z $number ]] || post "$number.done.now" "done" "$number" 0
