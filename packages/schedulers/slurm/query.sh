# shellcheck shell=bash

# slurm_each CLUSTERS COMMAND...: on the default cluster, then on each that a job's id has named.
slurm_each() (
  unset "${!SQUEUE_@}" "${!SACCT_@}" "${!SCANCEL_@}"
  export SLURM_BITSTR_LEN=0 # or long lists of array positions are cut short
  "${@:2}" || exit
  for cluster in ${1//,/ }; do "${@:2}" --clusters="$cluster" || exit; done
)

# slurm_query CLUSTERS MISSING_IDS. Accounting is an extra: it may be off, or down.
slurm_query() {
  slurm_each "$1" squeue --noheader --all --user="$UID" --states=all --sort=i --format='%j|%F_[%K]|%T|%r' || return
  [[ -z $2 ]] || slurm_each "$1" timeout 20 sacct --noheader --parsable2 --allocations --jobs="$2" \
    --format=JobName,JobID,State,ExitCode 2>/dev/null || true
}

# slurm_cancel CLUSTERS NAME...
slurm_cancel() {
  local clusters=$1 name names pause left
  shift
  (($#)) || return 0
  for name; do slurm_each "$clusters" scancel --user="$UID" --name="$name" || return; done
  printf -v names '%s,' "$@"
  for pause in 0 0.2 0.5 1 2 4; do
    sleep "$pause"
    left=$(slurm_each "$clusters" squeue --noheader --all --user="$UID" --name="${names%,}" --format='job %i') || return
    [[ $left == *'job '* ]] || return 0
  done
  echo "Slurm is still stopping ${left//$'\n'/, }" >&2
  return 1
}
