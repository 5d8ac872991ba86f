# shellcheck shell=bash

# Like qsub, stops at the script's first command.
pbs_directives() {
  local line
  while IFS= read -r line || [[ $line ]]; do
    [[ $line =~ ^[[:space:]]*(#|$) ]] || break
    if [[ $line =~ ^#PBS(.*)[[:space:]]-[Jt][[:space:]]*[0-9][^[:space:]]*(.*) ]]; then
      echo "The script's own array is ignored: use sweep." >&2
      line="#PBS${BASH_REMATCH[1]}${BASH_REMATCH[2]}"
    fi
    [[ $line != '#PBS'*-* ]] || printf '%s\n' "${line%$'\r'}"
  done <"$1"
}

# The script carries the environment, because "qsub -V" mangles values and shows them to whoever runs qstat.
pbs_environment() (
  unset "${!PBS_@}" HOSTNAME TMPDIR CUDA_VISIBLE_DEVICES MUSTER_SLOTS
  export -n SHELLOPTS BASHOPTS
  export -p
)

# pbs_submit WORKDIR SCRIPT FALLBACKS POSITION_VARIABLE FLAG...
pbs_submit() (
  directives='' position=${4:+\$$4}
  [[ -z $2 ]] || directives=$(cd "$1" && pbs_directives "$2") || exit 1
  [[ -z $3 ]] || directives="#PBS $3"$'\n'$directives
  mkdir -p logs
  # PBS copies its own log over the target once the job has ended, so the script appends to the log itself.
  {
    printf '#!/bin/bash\n%s\nexec >>%q/"%s".err 2>&1\n' "$directives" "$PWD/logs" "${position:-0}"
    pbs_environment
    printf 'exec bash %q "%s"\n' "$PWD/start.sh" "${position:-0}"
  } | qsub "${@:5}" -S /bin/bash -j oe -o /dev/null
)
