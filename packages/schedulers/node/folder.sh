# shellcheck shell=bash disable=SC2154 # `workdir` and `ledger` are the caller's
# Opens and closes a run's folder on a cluster.

# `write` puts the scripts in place. Prints the facts that placing and watching need, a line each.
# open_folder RUN
open_folder() {
  local now name value memory=0 gpus=0
  mkdir -p -- "$workdir" && cd -- "$workdir" || return
  workdir=$PWD ledger=$PWD/.muster/${ledger##*/}
  if [[ ! -e $ledger/opened ]]; then
    # Scripts and logs hold the run's inputs. What the jobs write beside them follows the user's umask.
    mkdir -p .muster && chmod 700 .muster || return
    mkdir -p .muster/bin "$ledger"/{batches,cancelled,inbox,journals,reports} && echo "$1" >.muster/owner || return
    # Another cluster on this file system may be running these very scripts.
    (draft=$(mktemp -d "$ledger/bin.XXXXXX") && cd "$draft" && write && mv -f -- * "$workdir/.muster/bin" && rmdir "$draft") || return
    clock && echo "$now" >"$ledger/opened" || return
  fi
  while read -r name value _; do [[ $name != MemTotal: ]] || memory=$((value / 1024)); done </proc/meminfo
  if type -P nvidia-smi >/dev/null; then
    while read -r name _; do [[ $name != GPU ]] || ((++gpus)); done < <(nvidia-smi -L 2>/dev/null)
  fi
  echo "$(OMP_NUM_THREADS='' OMP_THREAD_LIMIT='' nproc) $memory $gpus $HOSTNAME"
  printf %s "$workdir" | encode
  echo
  printf %s "$(type -P sbatch qsub) ${SLURM_CONF-} ${SLURM_CLUSTERS-} ${PBS_DEFAULT-} ${PBS_SERVER-} ${PBS_CONF_FILE-}" | encode
  echo
}

# Runs a bootstrap or revert script at most once, however often the command does. A repeat waits for its receipt.
# run_once NAME LABEL SCRIPT
run_once() {
  local step=$ledger/$1 code
  if claim "$step.claim"; then
    printf %s "$3" >"$step.sh"
    (cd "$workdir" && MUSTER_BATCH=$ledger/${1%%-*} MUSTER_WORKDIR=$workdir MUSTER_TASK_FILES=$step setsid -w bash "$step.sh") \
      </dev/null &>"$step.log"
    echo $? >"$step.draft" && mv "$step.draft" "$step.receipt"
  fi
  until [[ -e $step.receipt || ! -L $step.claim ]] || is_abandoned "$step.claim"; do sleep 0.2; done
  read -r code 2>/dev/null <"$step.receipt"
  [[ $code == 0 ]] && return
  printf 'The %s %s.\n' "$2" "${code:+exited with code }${code:-was cut off}" >&2
  tail -c 800 "$step.log" >&2
  return 1
}

# After this nothing more starts, and a bootstrap that still runs is ended.
close_folder() {
  local claim
  mkdir -p "$ledger" && : >"$ledger/closed" || return
  for claim in "$ledger"/bootstrap-*.claim; do
    [[ ! -L $claim || -e ${claim%.claim}.receipt ]] || signal_marked KILL "$ledger/bootstrap"
  done
  return 0
}
