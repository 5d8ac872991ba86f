#!/bin/bash
# The power supply of local nodes. A node is a folder, and every process that has it in MUSTER_NODE_DIR.
#   on LAUNCHER...   runs the node's user data; when that ends, so does the node
#   off FOLDER...    ends these nodes' processes and removes their folders

# A task may clear its environment, so children and the members of a session count too.
processes_of() {
  local -A doomed=()
  local file pid stat parent session count=-1
  while read -r file; do
    doomed[${file//[^0-9]/}]=1
  done < <(grep -lsxzF -f <(printf 'MUSTER_NODE_DIR=%s\n' "$@") /proc/[0-9]*/environ)
  while ((${#doomed[@]} > 0 && ${#doomed[@]} != count)); do
    count=${#doomed[@]}
    for file in /proc/[0-9]*/stat; do
      read -r pid stat 2>/dev/null <"$file" || continue
      stat=${stat##*) ? }
      parent=${stat%% *} session=${stat#* * }
      [[ -z ${doomed[$parent]:-}${doomed[${session%% *}]:-} ]] || doomed[$pid]=1
    done
  done
  echo "${!doomed[@]}"
}

off() {
  local pids
  while read -ra pids < <(processes_of "$@") && ((${#pids[@]} > 0)); do
    kill -KILL "${pids[@]}" 2>/dev/null
    ((SECONDS < 30)) || exit 1
  done
  rm -rf -- "$@" 2>/dev/null || { chmod -R u+rwX -- "$@" 2>/dev/null; rm -rf -- "$@"; }
}

on() {
  "$@" "$MUSTER_NODE_DIR/user-data"
  exec env -u MUSTER_NODE_DIR bash "$0" off "$MUSTER_NODE_DIR"
}

"$@"
