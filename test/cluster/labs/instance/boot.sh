#!/bin/bash
# boot.sh OUTER SWITCH LAB STACK_SOCKET USER_DATA: an instance's hardware. It runs in the switch's namespaces, makes
# private ones over an overlay root, and hands over to init.sh, which can change none of that.
# OUTER and SWITCH name the namespaces of the test and of the switch, as `namespaces` prints them.
set -euo pipefail
outer=$1 switch=$2 lab=$3 stack_socket=$4 user_data=$5 here=${0%/*} id=${MUSTER_NODE_DIR##*/}
address=10.$((16#${id: -6:2})).$((16#${id: -4:2})).$((16#${id: -2} % 254 + 1))
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

namespaces() { readlink /proc/self/ns/{mnt,net,pid,uts,ipc}; }

refuse() {
  echo "The lab will not boot this instance: $1" >&2
  exit 1
}

if [[ ${6-} != inside ]]; then
  [[ $(namespaces) == "$switch" ]] || refuse "it is not at the lab's switch."
  [[ $outer != *"$(readlink /proc/self/ns/net)"* ]] || refuse "the switch is on this machine's network."
  # The console is a pipe, so that the instance holds no file of this machine.
  unshare --mount --net --pid --uts --ipc --fork --kill-child bash "$0" "$@" inside 9</proc/self/ns/net 2>&1 |
    dd bs=4096 count=4096 status=none
  exit
fi

(($$ == 1)) || refuse 'it is not the first process of its namespace.'
for namespace in $(namespaces); do
  [[ $outer$switch != *"$namespace"* ]] || refuse "it shares $namespace."
done
[[ $(</proc/self/mountinfo) != *' shared:'* ]] || refuse 'its mounts would propagate.'

ip link add name eth0 type veth peer name "v${id: -12}" netns /proc/self/fd/9
nsenter --net=/proc/self/fd/9 ip link set dev "v${id: -12}" master switch up
exec 9<&-
ip address add "$address/8" dev eth0
ip link set dev eth0 up
ip link set dev lo up

# Nothing is written under the new root before the pivot: an absolute link in it would lead back to this machine.
mount -t tmpfs -o size=256m tmpfs "$lab/disk"
mkdir "$lab"/disk/{upper,work,root}
mount -t overlay -o "nodev,lowerdir=/,upperdir=$lab/disk/upper,workdir=$lab/disk/work" overlay "$lab/disk/root"
cd "$lab/disk/root"
mkdir outside
pivot_root . outside
cd /
[[ $(stat -f -c %T /) == overlayfs && ! / -ef /outside ]] || refuse 'the pivot failed.'

mount -t proc proc /proc
mount -t sysfs -o ro sysfs /sys
mount -t tmpfs -o size=64m,mode=755 tmpfs /dev
mount -t tmpfs -o size=16m,mode=755,nodev tmpfs /run
mount -t tmpfs -o size=64m,nodev tmpfs /tmp
cp -a /outside/dev/{null,zero,random,urandom,tty,fd,stdin,stdout,stderr} /dev
mkdir -m 1777 /dev/shm
exec </dev/null
# Whatever else the test inherited stays outside too. 255 is this script, which bash closes itself.
for path in /proc/1/fd/*; do
  descriptor=${path##*/}
  ((descriptor <= 2 || descriptor == 255)) || exec {descriptor}>&-
done

# Of the kernel's files, only the namespace's own host name can be written.
mount --bind /proc/sys/kernel/hostname /proc/sys/kernel/hostname
for entry in /proc/[a-z]*; do [[ -L $entry ]] || mount --rbind -o ro "$entry" "$entry"; done

mkdir -p /lab /var/lib/cloud/{data,instance}
touch /run/{agent,stack}.sock
mount --bind "/outside$lab/shared" /lab
mount --bind -o ro "/outside$lab/agent.sock" /run/agent.sock
mount --bind -o ro "/outside$stack_socket" /run/stack.sock
install "/outside$here"/{init,services}.sh /usr/local/sbin
install -m 600 "/outside$user_data" /var/lib/cloud/instance/user-data.txt
umount --lazy /outside
rmdir /outside

for program in exportfs halt init mount mount.nfs poweroff reboot shutdown systemctl telinit; do
  for folder in /{,usr/}{,s}bin; do ln -sfn /usr/local/sbin/services.sh "$folder/$program"; done
done

# No capability is left to mount, make devices, trace, load modules, set the clock or the network, or cut the power.
exec env -i PATH="$PATH" setpriv --inh-caps=-all \
  --bounding-set=-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+net_bind_service,+sys_chroot \
  /usr/local/sbin/init.sh "$id" "$address"
