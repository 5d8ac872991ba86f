#!/bin/bash
# Stand-ins for what a lab instance lacks: power, systemd and NFS. /muster is a link to the instance's folder in the
# lab. A mount points it at the head's, and is allowed only to an address that the head exports to.
address=$(</etc/lab-address)

case "${0##*/} $*" in
  'exportfs -ra') cp /etc/exports.d/muster.exports "/lab/$address.exports" ;;
  'mount -t nfs '*)
    head=${5%%:*}
    grep -qsF "$6 $address(" "/lab/$head.exports" || { echo "mount.nfs: access denied by $head" >&2; exit 32; }
    ln -sfn "/lab/$head" "$6"
    ;;
  'shutdown -h now') echo >/run/power ;;
  'shutdown -h +'*) echo "$2" >/run/shutdown-minutes ;;
  'systemctl start nfs-server') ;;
  'systemctl try-restart ssh') mkdir -p /run/sshd && /usr/sbin/sshd ;;
  'systemctl restart munge') install -d -o munge /run/munge && runuser -u munge -- /usr/sbin/munged ;;
  *) echo "The lab does not know: ${0##*/} $*" >&2; exit 1 ;;
esac
