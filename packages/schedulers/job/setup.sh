# shellcheck shell=bash
# What comes before a job's own command. A failure here has the reason "setup".

muster_fail() {
  printf '%s\n' "$1" >&2
  printf '%s\n' "$1" >"$MUSTER_TASK_FILES.setup"
  exit "${2:-1}"
}

# "module" is a function that login shells define. Their profile may also reset PATH and change folder.
muster_find_modules() {
  type module &>/dev/null && return
  local muster_path=$PATH muster_folder=$PWD muster_profile
  set +eo pipefail
  for muster_profile in /etc/profile ~/.bash_profile ~/.profile "${MODULESHOME:-/usr/share/modules}/init/bash"; do
    # shellcheck source=/dev/null
    type module &>/dev/null || { [[ -r $muster_profile ]] && source "$muster_profile" &>/dev/null; }
  done
  set -eo pipefail
  PATH=$muster_path:$PATH
  cd "$muster_folder" || exit
}

# Some versions of "module" report an error and still exit 0.
muster_module() {
  local muster_said muster_status=0
  type module &>/dev/null ||
    muster_fail "Cannot load the module $1: this node has no module command. Define it in the cluster's setup."
  module load "$1" 2>"$MUSTER_TASK_FILES.module" || muster_status=$?
  muster_said=$(<"$MUSTER_TASK_FILES.module")
  rm -f "$MUSTER_TASK_FILES.module"
  [[ $muster_status == 0 && $muster_said != *ERROR:* ]] || muster_fail "Cannot load the module $1: $muster_said"
  [[ -z $muster_said ]] || printf '%s\n' "$muster_said" >&2
}

# The cluster's setup runs between muster_begin_setup and muster_end_setup, at the top level, so that what it
# declares lasts.
muster_begin_setup() {
  muster_in_setup=yes
  trap 'muster_left_setup $?' EXIT
}

muster_left_setup() {
  [[ -z $muster_in_setup ]] || muster_fail "The cluster's setup ended with exit code $1." $(($1 ? $1 : 1))
}

muster_end_setup() {
  muster_in_setup=''
}

# Sets muster_command to what runs a script. Like sbatch, it does not ask for the script to be executable.
muster_script() {
  local path=$1 first
  [[ $path == /* ]] || path=$MUSTER_WORKDIR/$path
  [[ -f $path ]] || muster_fail "The script $1 is not in the run's folder."
  IFS= read -r -n 256 first <"$path" || true
  [[ $first != *$'\r' || $first == $'\x7fELF'* ]] ||
    muster_fail "The script $1 has Windows line ends. Convert it, as with dos2unix."
  muster_command=()
  if [[ $first == '#!'* ]]; then
    read -r -a muster_command <<<"${first#??}"
  elif [[ $first != $'\x7fELF'* ]]; then
    muster_command=(bash)
  fi
  muster_command+=("$path")
}

# Waits for the first of two output filters, which ends last since the second holds its pipe. A process that the job
# left behind may hold both for ever.
muster_drain() {
  local muster_turn
  for ((muster_turn = 0; muster_turn < 250; muster_turn++)); do
    kill -0 "$1" 2>/dev/null || break
    sleep 0.02
  done
}
