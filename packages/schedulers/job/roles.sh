# shellcheck shell=bash
# Starts the members of a job with roles, and decides when it has ended. They meet in a folder, where RANK.sh says what
# a member is, RANK.joined where it is, and RANK.exit how it ended.

muster_names=() muster_counts=() muster_min_succeeded=() muster_min_failed=() muster_role_of=()
muster_meeting=$MUSTER_TASK_FILES.members

# muster_role NAME COUNT MIN_SUCCEEDED MIN_FAILED CPUS PORTS COMMAND...
muster_role() {
  local muster_index
  mkdir -p "$muster_meeting"
  for ((muster_index = 0; muster_index < $2; muster_index++)); do
    {
      printf 'export MUSTER_ROLE=%q MUSTER_ROLE_INDEX=%q MUSTER_CPUS=%q\n' "$1" "$muster_index" "$5"
      # shellcheck disable=SC2154 # a job with secrets sets them
      [[ -z ${muster_secrets-} ]] || declare -p muster_secrets muster_masked
      printf 'muster_ports=%q\nset --' "$6"
      printf ' %q' "${@:7}"
    } >"$muster_meeting/${#muster_role_of[@]}.sh"
    muster_role_of+=("${#muster_names[@]}")
  done
  muster_names+=("$1") muster_counts+=("$2") muster_min_succeeded+=("$3") muster_min_failed+=("$4")
}

# muster_launch FIRST_RANK COUNT COMMAND...: its stdin is a lifeline, which ends when this shell lets go or dies.
# Members whose launcher is gone without a word from them have failed.
muster_launch() {
  {
    local rank status=0
    "${@:3}" <&8 8<&- || status=$?
    for ((rank = $1; rank < $1 + $2; rank++)); do echo "$((status ? status : 1))" >"$muster_meeting/$rank.gone"; done
  } 9>&- &
}

# The environment goes through stdin, since it may hold secrets.
muster_over_ssh() {
  local command
  # shellcheck disable=SC2016 # for the other host to expand
  printf -v command '%q ' bash -c 'IFS= read -r -d "" all; eval "$all" 2>/dev/null; cd "$0" && exec "$@"' "$PWD" "${@:2}"
  # shellcheck disable=SC2029 # quoted above
  ssh -o BatchMode=yes -- "$1" "$command" < <(unset "${!SSH_@}" HOSTNAME && export -p && printf '\0' && exec cat 2>&-)
}

muster_start_members() {
  local member=(bash "$MUSTER_WORKDIR/.muster/bin/member.sh" "$muster_meeting") rank=0 role slots host cpus gpus hop
  local srun=(srun --export=ALL --mpi=none --kill-on-bad-exit=0 --wait=0 --input=all)
  if [[ ${MUSTER_SLOTS-} ]]; then
    read -r -a slots <<<"$MUSTER_SLOTS"
    for rank in "${!muster_role_of[@]}"; do
      IFS=/ read -r host cpus gpus <<<"${slots[rank]}"
      hop=(muster_over_ssh "$host")
      [[ $host != localhost && $host != "$HOSTNAME" ]] || hop=(command)
      muster_launch "$rank" 1 "${hop[@]}" env CUDA_VISIBLE_DEVICES="$gpus" "${member[@]}" "$rank" "$host"
    done
  elif [[ ${SLURM_HET_SIZE-} ]]; then
    unset SRUN_CPUS_PER_TASK
    for role in "${!muster_names[@]}"; do
      cpus=SLURM_CPUS_PER_TASK_HET_GROUP_$role
      muster_launch "$rank" "${muster_counts[role]}" "${srun[@]}" --het-group="$role" --ntasks="${muster_counts[role]}" \
        --cpus-per-task="${!cpus:-1}" "${member[@]}" "$rank"
      rank=$((rank + muster_counts[role]))
    done
  else
    muster_launch 0 "$WORLD_SIZE" "${srun[@]}" --ntasks="$WORLD_SIZE" "${member[@]}" 0
  fi
}

# Sets muster_verdict to the job's exit code, once its members' ends decide it.
muster_judge() {
  local rank role status succeeded=() failed=() ended=0 files
  files=" $(cd "$muster_meeting" && echo *) " # listing a folder makes NFS look again
  for rank in "${!muster_role_of[@]}"; do
    role=${muster_role_of[rank]}
    if [[ $files == *" $rank.exit "* ]]; then
      status=$(<"$muster_meeting/$rank.exit")
    elif [[ $files == *" $rank.gone "* ]]; then
      status=$(<"$muster_meeting/$rank.gone")
    else
      continue
    fi
    [[ $status ]] || continue
    ended=$((ended + 1))
    if ((status == 0)); then
      ((++succeeded[role] != muster_min_succeeded[role])) || muster_verdict=${muster_verdict:-0}
    # The others would wait for ever for a member that never joined.
    elif ((++failed[role] == muster_min_failed[role])) || [[ $files != *" $rank.joined "* ]]; then
      echo "A member of the role ${muster_names[role]} (rank $rank) ended with exit code $status." >&2
      muster_verdict=$status
      return
    fi
  done
  ((ended < WORLD_SIZE)) || muster_verdict=0
}

muster_roles() {
  export WORLD_SIZE=${#muster_role_of[@]}
  muster_verdict=''
  local pipe
  pipe=$(mktemp -u)
  mkfifo -m 600 "$pipe"
  # shellcheck disable=SC2094 # the two ends of the lifeline
  exec 9<>"$pipe" 8<"$pipe"
  rm "$pipe"
  muster_start_members
  until muster_judge && [[ $muster_verdict ]]; do sleep 0.2; done
  exec 9>&-
  wait
  rm -rf "$muster_meeting"
  exit "$muster_verdict"
}
