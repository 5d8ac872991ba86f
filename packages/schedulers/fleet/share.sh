#!/bin/bash
# Runs on a provisioned cluster's head once the run's folder is made, and sets the nodes' pilots going.
: "${runs:?}" "${workdir:?}" "${ledger:?}"

if [[ -z ${MUSTER_NODE_DIR-} && $workdir != "${runs%/*}"/* && ! $(stat -f -c %T "$workdir") =~ nfs|lustre|fuse|gpfs|fhgfs|smb|ceph ]]; then
  echo "The workers cannot see $workdir. Leave base_dir out, or mount a shared file system there in provision.setup." >&2
  exit 1
fi
echo "$ledger" >"${runs%/*}/cluster/ledger"
