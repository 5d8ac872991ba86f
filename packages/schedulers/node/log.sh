# shellcheck shell=bash
# Reads a piece of a log. `cut_log` runs on the cluster, and `send_log` on the SSM instance.

# Prints a line with the log's size and the piece's start and end, and then the piece. A negative OFFSET counts from
# the end. An empty log has been dropped, so a missing one is empty.
# cut_log WORKDIR PATH OFFSET MOST
cut_log() {
  local size=0 start end
  [[ -d $1/.muster ]] || { echo "The run's folder $1 is gone." >&2; return 1; }
  # Opening a file makes NFS look at its size again.
  [[ ! -s $1/$2 ]] || size=$(wc -c <"$1/$2") || return
  start=$(($3 >= 0 ? ($3 < size ? $3 : size) : (size + $3 > 0 ? size + $3 : 0)))
  end=$((start + $4 < size ? start + $4 : size))
  echo "$size $start $end"
  ((end == start)) || head -c "$((end - start))" < <(tail -c "+$((start + 1))" -- "$1/$2")
}

# Uploads the piece that CODE prints, and prints the log's size and the piece's length and end.
# send_log CODE URL
send_log() (
  set -o pipefail
  piece=$(mktemp) || exit
  trap 'rm -f "$piece"' EXIT
  line=$(on_cluster "$1" </dev/null | { read -r line && cat >"$piece" && echo "$line"; }) || exit
  read -r size start end <<<"$line"
  (($(wc -c <"$piece") == end - start)) || { echo "The log was cut while it was being read." >&2; exit 1; }
  ((end == start)) || upload "$2" "$piece" >/dev/null || exit
  echo "$size $((end - start)) $end"
)
