#!/bin/bash
# The part of a node's life that needs no privileges. It writes only to the node's own folder and the shared one.
# shellcheck disable=SC2154 # The settings come before this text, and boot.sh sets `private`, `shared` and `instance`.

# Waits until the head's table lists this instance, and takes the node's identity from its row.
identify() {
  local id
  while :; do
    while read -r id name address type zone _; do
      [[ $id != "$instance" ]] || break 2
    done 2>/dev/null <"$shared/cluster/nodes"
    sleep 0.1
  done 2>/dev/null
  export MUSTER_NODE=$name MUSTER_NODE_SPEC=$private/node_spec.json MUSTER_HOSTFILE=$shared/cluster/hostfile
}

# The fields of ParallelCluster's slurm_node_spec.json.
node_spec() {
  local role=ComputeFleet kind=static
  [[ -n $head_id ]] || role=HeadNode
  [[ $name != "$cluster"-dy-* ]] || kind=dynamic
  cat <<JSON
{
  "region": "$region", "cluster_name": "$cluster", "scheduler": "$scheduler",
  "node_role": "$role", "instance_id": "$instance",
  "compute": {
    "queue-name": "$cluster", "compute-resource": "${type//./}", "name": "$name", "node-type": "$kind",
    "instance-id": "$instance", "instance-type": "$type", "availability-zone": "$zone",
    "address": "$address", "hostname": "$name"
  }
}
JSON
}

# report joining | ready | failed WHY
report() {
  echo "$*" >"$shared/cluster/status/.$instance"
  mv "$shared/cluster/status/"{.,}"$instance"
}

join_cluster() {
  identify
  node_spec >"$MUSTER_NODE_SPEC"
  [[ -n $setup && ! -e $private/setup.done ]] || return 0
  report joining
  (cd "$private" && bash -eo pipefail -c "$setup" setup) </dev/null >"$private/setup.log" 2>&1
  local code=$?
  cat "$private/setup.log"
  if ((code != 0)); then
    report failed "provision.setup exited with $code. $(tail -n 10 "$private/setup.log" | tail -c 600)"
    return 1
  fi
  touch "$private/setup.done"
}

# A node of a shell cluster takes its tasks through the pilot, once the run's folder is there.
work() {
  identify
  report ready
  [[ $scheduler == shell ]] || return 0
  until [[ -s $shared/cluster/ledger ]]; do sleep 0.05; done
  local ledger
  ledger=$(<"$shared/cluster/ledger")
  while [[ ! -e $ledger/closed ]]; do
    as_submitted bash "$ledger/../bin/pilot.sh" "$ledger" "$name"
    sleep 1
  done
}

as_submitted() (
  unset -f sudo
  [[ -z $environment ]] || load_environment "$environment" || exit
  exec "$@"
)
