# shellcheck shell=bash disable=SC2154 # `socket` is the part's
# Runs on the SSM instance, and cuts a stream into uploads. For each it prints `NUMBER STATUS =BASE64`, with the
# start of any refusal. Uploads wait in a spool, since a PUT needs its length and may be repeated.

# Sends what is in the spool over a few connections. It fails if the other side answered none.
flush() {
  local number status text answered=1
  ((waiting > 0)) || return 0
  if [[ -e sums ]] && ! md5sum --status -c sums; then
    echo "A file changed while it was being sent." >&2
    return 1
  fi
  curl --disable --silent --show-error "${parallel[@]}" --config config </dev/null >statuses
  while read -r number status; do
    text=
    [[ $status == 2* ]] || text=$(head -c 600 "$number.reply" 2>/dev/null | base64 -w0)
    [[ $status == 000 ]] || answered=0
    echo "$number $status =$text"
  done <statuses
  rm -f ./*
  waiting=0 spooled=0 room=250
  return "$answered"
}

# CONFIG is curl's, and holds the URL. An empty MD5 is not checked.
# put NUMBER LENGTH MD5 CONFIG
put() {
  head -c "$2" >"$1" || exit
  [[ -z $3 ]] || echo "$3  $1" >>sums
  {
    ((waiting == 0)) || echo next
    printf '%s\n' "$4" "upload-file = $1" "output = $1.reply" "retry = 2" \
      "write-out = \"$1 %{http_code}\\n\""
    [[ -z $is_own || -z $socket ]] || printf 'unix-socket = "%s"\nnoproxy = "*"\n' "$socket"
  } >>config
  ((++waiting < room && (spooled += $2) < 100000000)) || flush || exit
}

# Runs the caller's `puts` on this input. OWN is set where they go to the stack's own bucket.
# put_all [OWN]
put_all() (
  # The first few show whether anyone is there.
  is_own=${1-} waiting=0 spooled=0 room=8 parallel=(--parallel --parallel-max 8 --no-progress-meter)
  curl --disable "${parallel[@]}" --version &>/dev/null || parallel=()
  spool=$(mktemp -d) && cd "$spool" || exit
  trap 'rm -rf "$spool"' EXIT
  puts
  flush
)

# Sends this input as one upload, however large, and prints its SHA-256 as the text.
# put_stream NUMBER LENGTH CONFIG
put_stream() {
  local status sum
  read -r -d '' status sum _ < <(
    exec 3>&1
    {
      tee /dev/fd/4 | curl --disable --silent --show-error --config <(printf '%s\n' "$3") --http1.1 --upload-file - \
        --header "Content-Length: $2" --header Transfer-Encoding: --output /dev/null --write-out '%{http_code} ' >&3
    } 4>&1 | sha256sum
  )
  echo "$1 $status =$(printf %s "$sum" | base64 -w0)"
}
