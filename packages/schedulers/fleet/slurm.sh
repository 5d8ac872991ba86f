#!/bin/bash
# Slurm on provisioned nodes, as root. Every node that the cluster may ever have is declared, and is down while it is
# absent, so a job that needs more nodes waits for them.
# shellcheck disable=SC2154 # The settings come before this text, and boot.sh sets `private`, `shared` and `instance`.

slurm_conf() {
  cat <<CONF
ClusterName=muster
SlurmctldHost=$cluster
SlurmUser=root
StateSaveLocation=/var/spool/slurmctld
SlurmdSpoolDir=/var/spool/slurmd
SlurmctldLogFile=/var/log/slurmctld.log
SlurmdLogFile=/var/log/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
CommunicationParameters=NoAddrCache
TreeWidth=65533
ReturnToService=2
MessageTimeout=30
BatchStartTimeout=120
MaxArraySize=100001
MaxJobCount=200000
GresTypes=gpu
NodeName=$slurm_nodes $slurm_size State=DOWN
PartitionName=$cluster Nodes=ALL Default=YES MaxTime=INFINITE DefMemPerCPU=1
CONF
}

start_slurm() {
  local name gpus
  name=$(uname -n)
  gpus=$(find /dev -maxdepth 1 -name 'nvidia[0-9]*' | wc -l)
  [[ -e $shared/system/munge.key ]] || head -c 1024 /dev/urandom >"$shared/system/munge.key"
  install -m 400 -o munge -g munge "$shared/system/munge.key" /etc/munge/munge.key
  systemctl restart munge
  mkdir -p /etc/slurm /var/spool/slurm{ctld,d}
  slurm_conf >/etc/slurm/slurm.conf
  ((gpus == 0)) || echo "Name=gpu File=/dev/nvidia[0-$((gpus - 1))]" >/etc/slurm/gres.conf
  [[ -n $head_id ]] || slurmctld
  until scontrol ping &>/dev/null; do sleep 0.2; done
  [[ -n $head_id || $slurm_nodes, == "$name",* ]] || return 0
  # A replacement can take a name before the head has seen it absent. Slurm would keep the dead node's jobs running.
  scontrol update NodeName="$name" State=DOWN Reason=starting
  scontrol update NodeName="$name" NodeAddr="$name"
  slurmd -N "$name"
  until [[ $(sinfo -h -n "$name" -o %T) =~ ^(idle|mixed|allocated)$ ]]; do sleep 0.2; done
}

# Slurm wants every name to resolve, and takes whoever answers for that node. So absent ones get a reserved address.
absent_hosts() {
  local node
  for node in ${slurm_nodes//,/ }; do [[ " $* " == *" $node "* ]] || echo "192.0.2.1 $node # muster"; done
}

# Jobs on a node that has left the table end at once, without waiting for Slurm to miss it.
mark_absent_nodes_down() {
  local node
  [[ -e /var/spool/slurmctld/clustername ]] || return 0
  for node in $(sinfo -h -N -t idle,mixed,allocated,completing -o %N); do
    [[ " $* " == *" $node "* ]] || scontrol update NodeName="$node" State=DOWN Reason=terminated
  done
}
