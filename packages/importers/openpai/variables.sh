# shellcheck shell=bash disable=SC2154 # The PORT_LIST variables are exported by computed names.
# OpenPAI's variables for this member, worked out from Muster's.
pai_variables() {
  local role index hosts list ports label
  for role in ${PAI_TASK_ROLE_LIST//,/ }; do
    list=MUSTER_HOSTS_$role
    IFS=, read -r -a hosts <<<"${!list}"
    list=''
    for index in "${!hosts[@]}"; do
      export "PAI_HOST_IP_${role}_$index=${hosts[index]}"
      for ports in $(compgen -v "MUSTER_PORTS_${role}_${index}_"); do
        label=${ports#"MUSTER_PORTS_${role}_${index}_"}
        export "PAI_PORT_LIST_${role}_${index}_$label=${!ports}" "PAI_${role}_${index}_${label}_PORT=${!ports}"
        [[ $label != http ]] || list+=,${hosts[index]}:${!ports%%,*}
        [[ $role != "$MUSTER_ROLE" || $index != "$MUSTER_ROLE_INDEX" ]] ||
          export "PAI_CONTAINER_HOST_${label}_PORT_LIST=${!ports}" "PAI_CONTAINER_HOST_IP=${hosts[index]}"
      done
    done
    export "PAI_TASK_ROLE_${role}_HOST_LIST=${list#,}" "PAI_TASK_ROLE_TASK_COUNT_$role=${#hosts[@]}"
    [[ $role != "$MUSTER_ROLE" ]] || export PAI_CURRENT_TASK_ROLE_TASK_COUNT=${#hosts[@]}
  done
  list=PAI_RESOURCE_$MUSTER_ROLE
  export PAI_RESOURCE=${!list} PAI_CURRENT_TASK_ROLE_{GPU_COUNT,CPU_COUNT,MEM_MB,SHM_MB}=
  IFS=, read -r PAI_CURRENT_TASK_ROLE_{GPU_COUNT,CPU_COUNT,MEM_MB,SHM_MB} <<<"$PAI_RESOURCE"
  export PAI_CURRENT_TASK_ROLE_NAME=$MUSTER_ROLE PAI_{CURRENT_TASK_ROLE_CURRENT_TASK,TASK}_INDEX="$MUSTER_ROLE_INDEX"
  export PAI_CONTAINER_HOST_PORT=${PAI_CONTAINER_HOST_http_PORT_LIST%%,*}
  export PAI_CONTAINER_SSH_PORT=${PAI_CONTAINER_HOST_ssh_PORT_LIST%%,*}
  export PAI_{USER_NAME,USERNAME}="${USER:-$(id -un)}" PAI_DEFAULT_FS_URI=${PAI_DEFAULT_FS_URI:-$MUSTER_WORKDIR}
}
pai_variables
