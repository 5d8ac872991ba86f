# shellcheck shell=bash disable=SC2154 # `hop` is the caller's
# The hop: the system's ssh, with the user's own config. It never prompts, and checks host keys as that config says.

# An open connection of the user's is used if their config names one. Otherwise Muster keeps its own for a minute.
share_connection() {
  local sockets=/tmp/muster-ssh-$UID route
  [[ $(ssh -G "${hop[@]}" 2>/dev/null) != *$'\ncontrolpath '* ]] || return 0
  mkdir -m 700 "$sockets" 2>/dev/null
  [[ -O $sockets && ! -L $sockets ]] || return 0
  # %C leaves out jump hosts, and names such as login1 repeat behind different ones.
  route=$(cksum <<<"${hop[*]}")
  hop=(-o ControlMaster=auto -o ControlPersist=60 -o "ControlPath=$sockets/%C-${route%% *}" "${hop[@]}")
}

# Login scripts print banners. All before the marker is dropped.
after_marker() {
  local line
  while IFS= read -r line; do [[ $line != muster-begin ]] || exec cat; done
}

# The code goes ahead of the input, off every command line. In braces, code that a lost link cuts short does not run.
over_ssh() {
  local code=$'{\n'$1$'\n}' feed feeder status
  # shellcheck disable=SC2016 # for the cluster to expand, whatever its login shell
  local remote='echo; echo muster-begin; read -r n && eval "$(head -c "$n")"'
  exec {feed}< <(
    exec 2>/dev/null
    LC_ALL=C
    printf '%s\n%s' "${#code}" "$code" && exec cat
  )
  feeder=$!
  SSH_ASKPASS_REQUIRE=never ssh -T -x -o BatchMode=yes -o ClearAllForwardings=yes -o LogLevel=ERROR \
    -o ConnectTimeout=20 -o ServerAliveInterval=15 -o ServerAliveCountMax=4 "${hop[@]}" \
    "bash -lc 'exec bash -c \"\$0\"' '$remote'" <&"$feed" {feed}<&- | after_marker
  status=${PIPESTATUS[0]}
  kill "$feeder" 2>/dev/null
  exec {feed}<&-
  return "$status"
}
