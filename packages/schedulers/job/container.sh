# shellcheck shell=bash

# A container shares the node's /dev/shm, so there is nothing to size, only to check.
muster_shared_memory() {
  local have=$(($(stat --file-system --format='%b * %S' /dev/shm) / 1048576))
  ((have >= $1)) || muster_fail "The container needs $1 MiB of shared memory, and /dev/shm on $(uname -n) has $have MiB."
}

# muster_download IMAGE FILE SECRET. The runtime's cache is not safe to share, and a rename is.
muster_download() (
  partial=$2.$(uname -n).$$
  if [[ $3 ]]; then
    muster_secret login "$3"
    login=${login%$'\n'} prefix=${muster_runtime^^}
    export "${prefix}_DOCKER_USERNAME=${login%%:*}" "${prefix}_DOCKER_PASSWORD=${login#*:}"
  fi
  "$muster_runtime" pull --disable-cache "$partial" "$1" >&2 && mv "$partial" "$2" && exit
  rm -f "$partial"
  exit 1
)

# muster_pull IMAGE FILE SECRET. One task takes the lock and shows signs of life in it, while the others wait. If it
# falls silent for two minutes its lock stays, and they pull for themselves.
muster_pull() {
  local lock=$2.lock beat last='' silent=0 heart status=0
  mkdir -p "${2%/*}"
  until [[ -f $2 ]] || mkdir "$lock" 2>/dev/null; do
    beat=$(cat "$lock/beat" 2>/dev/null) || true
    [[ $beat == "$last" ]] || last=$beat silent=0
    if ((++silent > 240)); then
      muster_download "$@"
      return
    fi
    sleep 0.5
  done
  if [[ ! -f $2 ]]; then
    while kill -0 $$ && date +%s >"$lock/beat"; do sleep 5; done &>/dev/null &
    heart=$!
    muster_download "$@" || status=$?
    kill "$heart"
    rm -rf "$lock"
  fi
  return "$status"
}

# muster_container IMAGE SECRET VARIABLES FLAG...: sets muster_inside to the words that go before a command.
muster_container() {
  local muster_image=$1 muster_file muster_name muster_restore=''
  muster_runtime=apptainer
  type apptainer &>/dev/null || muster_runtime=singularity
  type "$muster_runtime" &>/dev/null ||
    muster_fail "Neither apptainer nor singularity is on the PATH of $(uname -n). Load one in modules or setup."

  muster_file=$(cd "$MUSTER_WORKDIR" && realpath -m -- "$muster_image")
  if [[ ! -e $muster_file ]]; then
    [[ $muster_image == *://* || ! $muster_image =~ ^[./]|\.(sif|simg|img)$ ]] || muster_fail "There is no image at $muster_file."
    [[ $muster_image =~ ://|-archive: ]] || muster_image=docker://$muster_image
    muster_file=$(sha256sum <<<"$muster_image")
    muster_file=$MUSTER_WORKDIR/.muster/images/${muster_file:0:16}.sif
    muster_pull "$muster_image" "$muster_file" "$2" || muster_fail "Cannot pull the image $muster_image."
  fi

  # An image's own variables beat the job's, and the runtime's way round that (APPTAINERENV_*) evaluates values as code.
  for muster_name in $3; do
    export "MUSTER_KEPT_$muster_name=${!muster_name}"
    muster_restore+="export $muster_name=\"\$MUSTER_KEPT_$muster_name\"; "
  done
  # shellcheck disable=SC2034 # for the job's script
  muster_inside=("$muster_runtime" --silent exec --bind "$MUSTER_WORKDIR" --pwd "$PWD" "${@:4}" "$muster_file"
    bash -c "$muster_restore"'exec "$@"' bash)
}
