#!/bin/bash
# Muster's SSM document. A command is one or more parts, USER:BASE64, each run as its user and never as root.
# A part prints its one line of reply and exits 0. When the first does, a line on their input tells the others to reply.
parts='{{ parts }}'

# Too many parts for SSM come as :BASE64 of their signed URL. Root fetches them, so the URL may hold no word to curl.
if [[ $parts == :* ]]; then
  url=$(base64 -d <<<"${parts#:}")
  [[ $url =~ ^https?://[][[:alnum:]%\&./:=?_~-]+$ ]] || exit 1
  parts=$(curl -qfsSg --retry 3 ${MUSTER_SOCKET:+--unix-socket "$MUSTER_SOCKET" --noproxy '*'} -K - <<<"url = $url") || exit 1
fi

run_part() {
  local user=${1%%:*} code=${1#*:} id
  if [[ ${MUSTER_AGENT-} == user ]]; then
    (eval "$(base64 -d <<<"$code")")
    return
  fi
  id=$(id -u -- "$user") || return 1
  if ((id == 0)); then
    echo "Muster runs nothing as root, and $user is root." >&2
    return 1
  fi
  # The code holds signed URLs, so it stays off the command line.
  # shellcheck disable=SC2016
  runuser -u "$user" -- env -i USER="$user" LOGNAME="$user" HOME="$(getent passwd "$user" | cut -d: -f6)" \
    PATH=/usr/local/bin:/usr/bin:/bin SHLVL=1 bash -lc 'cd; eval "$(base64 -d <&9)" 9<&-' 9<<<"$code"
}

# SSM gives a command no input, and the end of its input tells a watch to stop.
[[ ${MUSTER_AGENT-} == user ]] || exec 0<> <(:)

# SSM reboots the node on exit code 194, so no code of a child is passed on.
if [[ $parts != *' '* ]]; then
  run_part "$parts" || exit 1
  exit 0
fi

replies=$(mktemp -d) || exit 1
exec {ended}<> <(:)
stops=()
for part in $parts; do
  exec {stop}> >(exec >"$replies/${#stops[@]}" 2>/dev/null && run_part "$part" && echo >&"$ended")
  stops+=("$stop")
done
{ read -r; echo >&"$ended"; } <&0 &>/dev/null &
listener=$!

read -r -u "$ended"
kill "$listener" 2>/dev/null
trap '' PIPE
for stop in "${stops[@]}"; do echo >&"$stop"; done 2>/dev/null
# A part that is stuck on a dead link must not hold up the rest.
for _ in "${stops[@]:1}"; do read -r -t 2 -u "$ended" || break; done
cat "$replies"/*
rm -r "$replies"
exit 0
