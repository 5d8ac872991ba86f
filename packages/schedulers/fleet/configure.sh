#!/bin/bash
# Runs on a provisioned cluster's head: publishes the table of nodes, and waits for the new ones to report.
# A row of the table is `INSTANCE NAME ADDRESS TYPE ZONE CPUS`, under a line with its version.
: "${version:?}" "${table?}" "${awaited?}" "${patience:?}"

shared=${MUSTER_NODE_DIR:+$MUSTER_NODE_DIR/shared}
shared=${shared:-/muster}
echo "$shared/runs"
until cd "$shared/cluster/status" 2>/dev/null; do
  ((SECONDS < patience)) || exit 0
  sleep 0.05
done

replace() {
  cat >"$1.$$" && mv "$1.$$" "$1"
}

read -r published 2>/dev/null <../nodes
((version <= ${published:-0})) || printf '%s\n' "$version" "$table" | replace ../nodes

status_of() {
  status=absent
  read -r status _ 2>/dev/null <"$1"
}

# One failure is news enough.
settled() {
  local id waiting=0
  for id in $awaited; do
    status_of "$id"
    [[ $status != failed ]] || return 0
    [[ $status == ready ]] || waiting=1
  done
  return $waiting
}

until settled || ((SECONDS >= patience)); do sleep 0.05; done

# Open MPI wants each host once, and local nodes share one.
declare -A slots
hosts=()
while read -r id _ address _ _ cpus; do
  status_of "$id"
  [[ $status == ready && ${cpus:-0} -gt 0 ]] || continue
  [[ -n ${slots[$address]:-} ]] || hosts+=("$address")
  slots[$address]=$((${slots[$address]:-0} + cpus))
done <../nodes
for address in ${hosts[@]+"${hosts[@]}"}; do echo "$address slots=${slots[$address]}"; done | replace ../hostfile

failure=''
for id in $awaited; do
  status_of "$id"
  [[ $status != failed || -n $failure ]] || failure=$(<"$id")
  [[ $status == absent ]] || echo "$id $status"
done
printf '\n%s' "${failure#failed }"
