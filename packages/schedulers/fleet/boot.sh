#!/bin/bash
# A node's user data: its settings, node.sh, system.sh, slurm.sh and then this, which picks the part to run.
: "${deadline:?}" "${head_id?}" "${scheduler:?}"

if [[ -n ${MUSTER_NODE_DIR:-} ]]; then
  # A local node is a folder beside its head's. It lasts for as long as this script does.
  private=$MUSTER_NODE_DIR instance=${MUSTER_NODE_DIR##*/}
  shared=${private%/*}/${head_id:-$instance}/shared
  [[ -n $head_id ]] || mkdir -p "$shared/cluster/status"
  sudo() { echo "A local node leaves out: sudo $*" >&2; }
  export -f sudo
  if [[ $scheduler == slurm ]]; then
    report failed 'Local nodes cannot form a Slurm cluster. Use --local, --clusters or scheduler: shell.'
  else
    { join_cluster && work; } &
  fi
  while ((left = deadline - $(date +%s), left > 0)); do sleep $((left < 30 ? left : 30)); done
else
  private=/var/lib/muster shared=/muster
  [[ ${1:-} =~ ^(identify|join_cluster|work)$ ]] || require_own_instance
  instance=$(</var/lib/cloud/data/instance-id)
  "${@:-set_up_system}"
fi
