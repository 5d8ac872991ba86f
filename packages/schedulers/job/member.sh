# shellcheck shell=bash
# member.sh MEETING RANK [HOST]: one member of a job with roles. Without a host it was started by srun, and RANK is
# that of srun's first task. It stops its command when its stdin ends.

muster_meeting=$1 muster_host=${3:-$(uname -n)} muster_claims=() muster_ports='' muster_secrets=''
export RANK=$2
[[ ${3-} ]] || RANK=$(($2 + SLURM_PROCID))
# shellcheck source=/dev/null
source "$muster_meeting/$RANK.sh" && source "${0%/*}/setup.sh" && { [[ -z $muster_secrets ]] || source "${0%/*}/secrets.sh"; }
trap 'rmdir "${muster_claims[@]}" 2>/dev/null' EXIT

# Claims a port below the range of outgoing connections. The claim keeps other jobs off until the port is bound.
claim_port() {
  local turn used
  used=$(cat /proc/net/tcp /proc/net/tcp6 2>/dev/null)
  for ((turn = 0; turn < 1000; turn++)); do
    muster_port=$((20000 + RANDOM % 12000))
    [[ $used != *":$(printf %04X "$muster_port") "* ]] || continue
    mkdir "/tmp/muster-port-$muster_port" 2>/dev/null || continue
    muster_claims+=("/tmp/muster-port-$muster_port")
    return
  done
  echo "Cannot claim a port on $muster_host: is /tmp writable?" >&2
  exit 1
}

# Prints what the others learn of this member, as shell code.
introduce() {
  local label list role=${MUSTER_ROLE//[^[:alnum:]]/_}
  if ((MUSTER_ROLE_INDEX == 0)); then
    printf 'export MUSTER_HOSTS_%s=%q\n' "$role" "$muster_host"
  else
    printf 'MUSTER_HOSTS_%s+=,%q\n' "$role" "$muster_host"
  fi
  if ((RANK == 0)); then
    claim_port
    printf 'export MASTER_ADDR=%q MASTER_PORT=%s\n' "$muster_host" "$muster_port"
  fi
  for label in $muster_ports; do
    list=''
    for _ in $(seq "${label##*=}"); do claim_port && list+=,$muster_port; done
    label=${label%=*}
    printf 'export MUSTER_PORTS_%s_%s_%s=%s\n' "$role" "$MUSTER_ROLE_INDEX" "${label//[^[:alnum:]]/_}" "${list#,}"
  done
}

meet() {
  local joined rank
  introduce >"$muster_meeting/$RANK.joining"
  mv "$muster_meeting/$RANK.joining" "$muster_meeting/$RANK.joined"
  until joined=("$muster_meeting"/*.joined) && ((${#joined[@]} == WORLD_SIZE)); do
    read -r -t 0.1 _
    (($? > 128)) || exit 1
  done
  # shellcheck source=/dev/null
  for ((rank = 0; rank < WORLD_SIZE; rank++)); do source "$muster_meeting/$rank.joined"; done
}

# keep_stream out|err: passes a stream on to the job's log, and keeps it as this member's own too.
keep_stream() {
  local log=$MUSTER_TASK_FILES.$MUSTER_ROLE.$MUSTER_ROLE_INDEX.$1
  trap '' TERM INT HUP USR1 USR2
  [[ $muster_secrets ]] || exec tee "$log"
  muster_filter "$(muster_mask_program </dev/null)" | tee "$log"
}

# The command gets a process group, with a guard in it that ends the group even if this shell is killed.
run() {
  exec 5> >(keep_stream out)
  local keepers=$!
  exec 6> >(keep_stream err >&2) 7<&0
  set -m
  (
    (trap '' TERM && read -r _ <&7; kill -TERM 0; sleep 10; kill -KILL 0) &>/dev/null &
    exec "$@" 7<&-
  ) </dev/null >&5 2>&6 5>&- 6>&- &
  local group=$! status
  set +m
  trap 'kill -TERM -- "-$group"' TERM INT HUP
  while wait "$group"; status=$?; kill -0 "$group"; do :; done 2>/dev/null
  kill -KILL -- "-$group" 2>/dev/null
  exec 5>&- 6>&-
  muster_drain "$keepers"
  echo "$status" >"$muster_meeting/$RANK.exit"
}

meet
run "$@"
