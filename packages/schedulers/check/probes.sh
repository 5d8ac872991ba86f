# shellcheck shell=bash
# What "muster check" asks of a head, and of the node that runs its trial job.

# probe KIND SUBJECT COMMAND...: prints one line, whatever the command prints.
probe() {
  local output status
  output=$("${@:3}" 2>&1 </dev/null)
  status=$?
  echo "probe|$1|$2|$status|$(printf %s "$output" | tail -c 500 | base64 -w 0)"
  return "$status"
}

has_tools() {
  local tool missing=()
  ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 402)) || missing+=('bash 4.2')
  for tool; do type "$tool" &>/dev/null || missing+=("$tool"); done
  echo "${missing[*]-}"
  ((${#missing[@]} == 0))
}

# make_folder BASE_AS_CODE NAME: prints the base.
make_folder() {
  eval "mkdir -p -- $1 && cd -- $1" && mkdir -m 700 "$2" && mkdir -p "$2/.muster/bin" "$2/logs" && pwd
}

quietly() {
  eval "$1" >/dev/null
}

# run_script FILE: runs a job's script as a task would.
run_script() {
  MUSTER_WORKDIR=$PWD MUSTER_TASK_FILES=$PWD/task MUSTER_RUN=check MUSTER_ATTEMPT=1 MUSTER_TASK_INDEX=0 \
    timeout 60 bash "$PWD/$1"
}

# await_trial SECONDS NAME QUERY ALARM: prints what the trial job found, or else its row in the queue.
await_trial() {
  local deadline=$((SECONDS + $1)) turn=0 row last='' extended=''
  shopt -s extglob
  until [[ $(echo *) == *findings* ]]; do # listing a folder makes NFS look again
    if ((turn++ % 10 == 0 || SECONDS >= deadline)); then
      while IFS= read -r row; do [[ $row != "$2"* ]] || last=$row; done < <(eval "$3" 2>/dev/null)
      [[ $extended || ! -e begun ]] || deadline=$((SECONDS + 180)) extended=yes
      # shellcheck disable=SC2053 # a pattern
      if [[ $last == $4 && ! -e findings ]] || ((SECONDS >= deadline)); then
        probe unfinished '' echo "$last"
        return
      fi
    fi
    sleep 0.2
  done
  cat findings
}
