#!/bin/bash
# init.sh ID ADDRESS: the first process of a lab instance. It does what cloud-init and the SSM agent would.
set -eu
id=$1 address=$2

is_confined() {
  (($$ == 1)) && [[ $(stat -f -c %T /) == overlayfs && ! -e /outside ]] &&
    [[ $(grep -cE '^Cap(Bnd|Prm|Eff):\s00000000000404fb$' /proc/self/status) == 3 ]] &&
    [[ ! -w /proc/sysrq-trigger && ! -w /proc/sys/kernel/panic && ! -w /sys/kernel ]] &&
    [[ $(findmnt -rn -O rw -o FSTYPE | sort -u | xargs) == 'overlay proc tmpfs' ]] &&
    [[ $(echo /sys/class/net/*/) == '/sys/class/net/eth0/ /sys/class/net/lo/' ]]
}
is_confined || { echo 'The lab will not run user data: the instance is not confined.' >&2; exit 1; }

rm -f /etc/{hosts,resolv.conf} /etc/ssh/ssh_host_* /etc/munge/munge.key
echo '127.0.0.1 localhost' >/etc/hosts
echo "ip-${address//./-}" >/proc/sys/kernel/hostname
echo "$address" >/etc/lab-address
echo "$id" >/var/lib/cloud/data/instance-id
echo 'export MUSTER_SOCKET=/run/stack.sock' >/etc/profile.d/lab.sh
# There are no control groups here, and with this plugin slurmd does not look for them.
echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
mkdir -p "/lab/$address" /run/agent
ln -sT "/lab/$address" /muster
mkfifo -m 600 /run/power

ask() { curl -sf --unix-socket /run/agent.sock "${@:2}" "http://lab/$1"; }

# run_command NUMBER SCRIPT
run_command() {
  local code=0 files=/run/agent/$1
  setsid bash -c "$2" >"$files.out" 2>"$files.err" &
  local child=$!
  { ask "cancelled/$1" && kill -KILL -- "-$child" 2>/dev/null; } &
  wait "$child" || code=$?
  { echo "$code" && base64 -w0 "$files.out" && echo && base64 -w0 "$files.err"; } | ask "ended/$1" --data-binary @-
}

# The instance goes when the lab does.
{
  while command=$(ask "next/$id"); do run_command "${command%% *}" "${command#* }" & done
  echo >/run/power
} &

install -m 700 /var/lib/cloud/instance/{user-data.txt,part-001}
/var/lib/cloud/instance/part-001 &
read -r </run/power
