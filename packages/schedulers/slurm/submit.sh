# shellcheck shell=bash

# SBATCH_* would beat a script's own lines, and an enclosing allocation's SLURM_* would leak into the job's srun.
slurm_pin_environment() {
  local name
  for name in "${!SBATCH_@}" ${SLURM_JOB_ID:+"${!SLURM_@}" "${!SRUN_@}"}; do
    [[ $name =~ _(ACCOUNT|PARTITION|QOS|RESERVATION|CLUSTERS|CONF|CONF_SERVER|JWT|MPI_TYPE)$ ]] || unset "$name"
  done
  unset MUSTER_NODES MUSTER_RANKS MUSTER_CPUS MUSTER_MPIRUN MUSTER_SLOTS
}

# Like sbatch, stops at the script's first command.
slurm_directives() {
  local line
  while IFS= read -r line || [[ $line ]]; do
    [[ $line =~ ^[[:space:]]*(#|$) ]] || break
    [[ $line != '#SBATCH'* ]] || printf '%s\n' "${line%$'\r'}"
  done <"$1"
}

# sbatch refuses a job that spells its memory in two ways, wherever each comes from.
slurm_memory='[[:blank:]]--mem(-per-[cg]pu)?[=[:blank:]]+[^[:space:]]+'
slurm_without_memory() {
  local text=$1
  while [[ $text =~ $slurm_memory ]]; do text=${text/"${BASH_REMATCH[0]}"/}; done
  printf %s "$text"
}

# With no PMI plugin, srun starts N programs that each believe they are alone.
slurm_pmi_flag() {
  [[ -z ${SLURM_MPI_TYPE-} && $(scontrol show config 2>&1) =~ MpiDefault\ *=\ (none|\(null\)) ]] || return 0
  case $(srun --mpi=list 2>&1) in
    *pmix*) echo ' --mpi=pmix' ;;
    *pmi2*) echo ' --mpi=pmi2' ;;
  esac
}

# A heterogeneous job waits for ever unless each component could have a node to itself. A "*" marks the default partition.
# slurm_has_nodes COUNT PARTITION
slurm_has_nodes() (
  unset "${!SINFO_@}"
  partition=${2:-${SBATCH_PARTITION-}} count=0
  nodes=$(sinfo --noheader --Node --format=%P ${partition:+"--partition=$partition"} 2>/dev/null) || exit 0
  while read -r name; do [[ -z $partition && $name != *'*' ]] || ((++count)); done <<<"$nodes"
  ((count == 0 || count >= $1))
)

# slurm_submit pack|serial|parallel WORKDIR SCRIPT FALLBACKS ARRAY LARGE FLAG...
slurm_submit() (
  kind=$1 workdir=$2 script=$3 fallbacks=$4 array=$5 large=$6 directives='' pmi='' position=0 log=0
  shift 6
  slurm_pin_environment
  [[ -z $script ]] || directives=$(cd "$workdir" && slurm_directives "$script") || exit 1
  [[ ! " $*" =~ $slurm_memory ]] || directives=$(slurm_without_memory "$directives")
  [[ ! "$directives $*" =~ $slurm_memory ]] || fallbacks=$(slurm_without_memory " $fallbacks")
  [[ $fallbacks != *-* ]] || directives="#SBATCH $fallbacks"$'\n'$directives
  [[ $kind != parallel ]] || pmi=$(slurm_pmi_flag)
  if [[ "$directives $*" =~ [[:space:]](-a|--array) ]]; then
    echo "The job's own --array is ignored: use sweep." >&2
    array=${array:-0}
  fi
  # shellcheck disable=SC2016 # for the job to expand
  [[ -z $array ]] || position='"$SLURM_ARRAY_TASK_ID"' log=%a

  # Flags before a ":" are those of a heterogeneous job's first component, which runs the script.
  first=()
  while (($#)) && [[ $1 != : ]]; do first+=("$1") && shift; done
  {
    printf '#!/bin/bash\n%s\n' "$directives"
    [[ $kind == pack ]] || cat <<GRANTED
export MUSTER_NODES=\$SLURM_JOB_NUM_NODES MUSTER_RANKS=\${SLURM_NTASKS-} MUSTER_CPUS=\${SLURM_CPUS_PER_TASK-}
export MUSTER_MPIRUN="srun --export=ALL --kill-on-bad-exit=1$pmi"
[[ -z \$MUSTER_CPUS ]] || export SRUN_CPUS_PER_TASK=\$MUSTER_CPUS
GRANTED
    printf 'exec bash %q %s &>>%q/%s.err\n' "$PWD/start.sh" "$position" "$PWD/logs" "$position"
  } >job.sbatch
  mkdir -p logs
  # In a log's path "%" starts a pattern, and Slurm has no way to spell a backslash.
  log=${PWD//%/%%}/logs/$log.err
  [[ $log != *\\* ]] || log=/dev/null
  set -- "${first[@]}" ${array:+"--array=$array"} --chdir="$PWD" --open-mode=append --output="$log" --error="$log" "$@"
  # Where an array would pass MaxJobCount, sbatch retries for two minutes. A dry run says so at once.
  if [[ $array && $large && $(sbatch --test-only "$@" job.sbatch 2>&1) == *'Resource temporarily unavailable'* ]]; then
    echo "Slurm is temporarily unable to accept this many jobs (MaxJobCount)." >&2
    exit 1
  fi
  sbatch --parsable "$@" job.sbatch
)
