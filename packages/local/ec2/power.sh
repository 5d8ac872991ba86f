#!/bin/bash
# The power supply of local nodes. A node is a folder beside this script, named by its instance id.
#   on LAUNCHER...   runs the user data of the node in MUSTER_NODE_DIR; when that ends, so does the node
#   off ID...        ends these nodes' processes and removes their folders
#   list ID...       prints the processes that `off` would end
nodes=${0%/*}

refuse() {
  echo "$1" >&2
  exit 2
}

# Sets `folders`. They become grep's patterns, where an empty line would match processes that are no node's.
locate() {
  local id
  [[ $nodes == /* && $nodes != *$'\n'* ]] || refuse "The nodes' folder must be an absolute path on one line."
  (($# > 0)) || refuse 'No instance id was given.'
  folders=()
  for id; do
    [[ $id =~ ^i-[0-9a-f]{17}$ ]] || refuse "Not an instance id: $id"
    folders+=("$nodes/$id")
  done
}

# Sets `fields` to what follows a process's name in its stat: 0 is its state, 1 parent, 3 session and 19 start time.
read_stat() {
  local stat=''
  read -r -d '' stat 2>/dev/null <"/proc/$1/stat"
  # shellcheck disable=SC2206 # one letter and numbers
  fields=(${stat##*) })
  [[ ${fields[0]:-Z} != Z ]]
}

# Sets `doomed` to start times by process id. A node's processes have its folder in MUSTER_NODE_DIR. A task may clear
# its environment, so their children count too, and the members of sessions that they lead. Whoever called this script
# is spared whatever its environment, with its ancestors and their sessions.
find_processes() {
  local -a parents=() sessions=() starts=() spared=() marked=() own=()
  local path pid parent session count=-1
  for path in /proc/[0-9]*; do
    pid=${path#/proc/}
    read_stat "$pid" && parents[pid]=${fields[1]} sessions[pid]=${fields[3]} starts[pid]=${fields[19]}
  done
  pid=${parents[$$]}
  while [[ ${starts[pid]-} ]]; do
    unset "starts[$pid]"
    session=${sessions[pid]} pid=${parents[pid]}
    spared[session]=1
  done
  while read -r path; do
    pid=${path//[^0-9]/}
    marked[pid]=1
  done < <(grep -lsxzF -f <(printf 'MUSTER_NODE_DIR=%s\n' "${folders[@]}") /proc/[0-9]*/environ)

  doomed=()
  # After `on`, the node's first session is this script's.
  [[ -z $after_on ]] || own[$$]=1
  while ((${#doomed[@]} != count)); do
    count=${#doomed[@]}
    for pid in "${!starts[@]}"; do
      parent=${parents[pid]} session=${sessions[pid]}
      ((pid > 1 && pid != $$ && session > 1 && !spared[session])) || continue
      ((marked[pid] || own[parent] || own[session])) || continue
      kill -0 "$pid" 2>/dev/null && own[pid]=1 doomed[pid]=${starts[pid]}
    done
  done
}

list() {
  locate "$@"
  find_processes
  echo "${!doomed[@]}"
}

# An id that has been given to another process since has another start time.
signal_doomed() {
  local pid
  for pid in "${!doomed[@]}"; do
    read_stat "$pid" && [[ ${fields[19]} == "${doomed[pid]}" ]] && kill "-$1" "$pid" 2>/dev/null
  done
}

off() {
  locate "$@"
  while find_processes && ((${#doomed[@]} > 0)); do
    # As in a power cut, no worker lives to report that its task was killed.
    signal_doomed STOP
    signal_doomed KILL
    ((SECONDS < 60)) || exit 1
  done
  rm -rf -- "${folders[@]}" 2>/dev/null || { chmod -R u+rwX -- "${folders[@]}" 2>/dev/null; rm -rf -- "${folders[@]}"; }
}

after_on=''
case ${1-} in
  on)
    locate "${MUSTER_NODE_DIR##*/}"
    "${@:2}" "$MUSTER_NODE_DIR/user-data"
    exec env -u MUSTER_NODE_DIR bash "$0" ended "${MUSTER_NODE_DIR##*/}"
    ;;
  ended) after_on=1 off "${@:2}" ;;
  off | list) "$@" ;;
  *) refuse 'Use on, off or list.' ;;
esac
