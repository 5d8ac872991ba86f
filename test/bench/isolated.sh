#!/bin/bash
# Runs a command where there is only loopback, since some peers probe outside addresses to find their own.
# Slurm resolves no address unless there is one besides 127.0.0.1.
set -eu
((EUID == 0)) || user=(--map-root-user)
exec unshare --net "${user[@]}" bash -ec 'ip link set lo up; ip address add 127.0.0.2/8 dev lo; exec "$@"' isolated "$@"
