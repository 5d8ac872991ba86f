#!/bin/bash
# The part of a node's life that needs root: power, packages, the job user, the shared folder and host names.
# shellcheck disable=SC2154 # The settings come before this text, and boot.sh sets `private`, `shared` and `instance`.

installed=/var/lib/cloud/scripts/per-boot/muster.sh

# Only on this cluster's instances does cloud-init's copy of the user data hold the marker.
require_own_instance() {
  [[ $(gzip -dcf /var/lib/cloud/instance/user-data.txt 2>/dev/null) == *"$marker"* ]] && return
  echo "This is not the instance that the script was made for. Nothing was changed." >&2
  exit 1
}

as_job_user() {
  runuser -u "$job_user" -- env HOME="$shared/home" bash "$installed" "$@"
}

# need PROGRAM DEB RPM installs only what the image lacks.
need() {
  command -v "$1" >/dev/null && return
  if command -v apt-get >/dev/null; then
    apt-get -q -o DPkg::Lock::Timeout=300 update
    DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=300 --no-install-recommends install "$2"
  else
    dnf -qy install "$3"
  fi
}

# The keys are made here and travel only through the shared folder.
make_shared_folder() {
  install -d -m 700 "$shared/system"
  install -d -m 700 -o "$job_user" -g "$job_user" "$shared"/{home,home/.ssh,runs,cluster,cluster/status}
  [[ -e $shared/system/host_key ]] || ssh-keygen -q -t ed25519 -N '' -C '' -f "$shared/system/host_key"
  local key=$shared/home/.ssh/id_ed25519
  [[ -e $key ]] || runuser -u "$job_user" -- ssh-keygen -q -t ed25519 -N '' -C "$cluster" -f "$key"
  install -m 600 -o "$job_user" -g "$job_user" "$key.pub" "$shared/home/.ssh/authorized_keys"
  need exportfs nfs-kernel-server nfs-utils
  mkdir -p /etc/exports.d
  systemctl start nfs-server
}

# The head refuses the mount until its table lists this address. Nodes see each other's writes within a second.
mount_shared_folder() {
  need mount.nfs nfs-common nfs-utils
  until mount -t nfs -o vers=4.1,hard,retry=0,actimeo=1,lookupcache=positive "$head_address:$shared" "$shared"; do
    sleep 1
  done
}

# Makes the system agree with the head's table. The job user can write that, so only plain words are taken from it.
apply_table() {
  local id name address hosts='' known='' exports='' key
  local -A members=()
  key=$(<"$shared/system/host_key.pub")
  while read -r id name address _; do
    [[ "$id $name $address" =~ ^i-[0-9a-f]+\ [A-Za-z0-9_-]+\ [0-9.]+$ ]] || continue
    [[ $id != "$instance" ]] || echo "$name" >/proc/sys/kernel/hostname
    members[$name]=$address
    hosts+="$address $name # muster"$'\n'
    known+="$name,$address $key"$'\n'
    exports+="$shared $address(rw,async,no_root_squash,no_subtree_check)"$'\n'
  done <"$shared/cluster/nodes"
  [[ $scheduler != slurm ]] || hosts+=$(absent_hosts "${!members[@]}")
  { grep -v -e ' # muster$' -e '^$' /etc/hosts; echo "$hosts"; } >/etc/hosts.new
  mv /etc/hosts.new /etc/hosts
  printf %s "$known" >/etc/ssh/ssh_known_hosts
  [[ -z $head_id ]] || return 0
  [[ $scheduler != slurm ]] || mark_absent_nodes_down "${!members[@]}"
  printf %s "$exports" >/etc/exports.d/muster.exports
  exportfs -ra
}

# The table's first line is its version.
follow_table() {
  local version applied=''
  while :; do
    if read -r version 2>/dev/null <"$shared/cluster/nodes" && [[ $version != "$applied" ]]; then
      apply_table && applied=$version
    fi
    sleep 1
  done
}

in_background() {
  setsid "$@" </dev/null >>/var/log/muster.log 2>&1 &
}

# The console is all that is left of an instance afterwards.
give_up() {
  tail -q -n 3 /var/log/slurm{ctld,d}.log 2>/dev/null || true
  echo "Setting up this node failed at: $1"
  shutdown -h now
}

set_up_system() {
  # The instance terminates when it powers off: at its deadline, or at once if it cannot be set up.
  set -eu
  trap '(($? == 0)) || give_up "$BASH_COMMAND"' EXIT
  shutdown -h "+$(((left = deadline - $(date +%s)) > 0 ? left / 60 : 0))"
  [[ $0 -ef $installed ]] || install -D -m 755 "$0" "$installed"
  id "$job_user" &>/dev/null || useradd -u 2500 -U -M -d "$shared/home" -s /bin/bash -p '*' "$job_user"
  install -d -o "$job_user" -g "$job_user" "$private"
  mkdir -p "$shared"
  echo "export MUSTER_NODE_SPEC=$private/node_spec.json MUSTER_HOSTFILE=$shared/cluster/hostfile" >/etc/profile.d/muster.sh
  ulimit -l unlimited -n 65536 2>/dev/null || true

  need mpirun openmpi-bin openmpi
  [[ $scheduler != slurm ]] || need slurmd slurm-wlm slurm-slurmd
  if [[ -z $head_id ]]; then make_shared_folder; else mountpoint -q "$shared" || mount_shared_folder; fi
  install -m 600 "$shared/system/host_key" /etc/ssh/ssh_host_ed25519_key
  install -m 644 "$shared/system/host_key.pub" /etc/ssh/ssh_host_ed25519_key.pub
  systemctl try-restart ssh || systemctl try-restart sshd
  as_job_user identify
  apply_table
  in_background bash "$installed" follow_table

  # provision.setup may use sudo, and nothing after it. If it fails, the node stays up to say why.
  install -D -m 440 /dev/stdin /etc/sudoers.d/muster <<<"$job_user ALL=(ALL) NOPASSWD: ALL"
  local joined=true
  as_job_user join_cluster || joined=false
  rm /etc/sudoers.d/muster
  $joined || return 0
  [[ $scheduler != slurm ]] || start_slurm
  in_background bash "$installed" as_job_user work
}
