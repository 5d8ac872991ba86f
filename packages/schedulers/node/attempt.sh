# shellcheck shell=bash disable=SC2034,SC2154 # a row of the batch's table sets the variables
# Runs one attempt of a task, for a scheduler's array and for Muster's own worker alike. A row gives:
#   task attempt script dir variables outputs; limit (seconds); leftovers (an attempt before this one failed)

# A name that exists is meant as it is. Bash expands no braces in a variable, so they are taken apart here.
add_matches() {
  local IFS='' match braces='^(.*)[{]([^{}]*,[^{}]*)[}](.*)$'
  if [[ -e $dir/$1 ]]; then
    matches+=("$dir/$1")
  elif [[ $1 =~ $braces ]]; then
    local start=${BASH_REMATCH[1]} choices=${BASH_REMATCH[2]}, end=${BASH_REMATCH[3]}
    while [[ $choices ]]; do
      add_matches "$start${choices%%,*}$end"
      choices=${choices#*,}
    done
  else
    for match in "$dir"/$1; do [[ ! -e $match ]] || matches+=("$match"); done
  fi
}

# Sets `matches` to what an output's pattern names.
match_output() {
  matches=()
  shopt -s globstar
  add_matches "$1"
  shopt -u globstar
  [[ ${matches[0]-} ]]
}

list_outputs() {
  local output matches
  for output in "${outputs[@]}"; do
    match_output "$output" && stat -c '%n %i %s %z' -- "${matches[@]}" && ls -lAR --full-time -- "${matches[@]}"
  done 2>/dev/null | cksum
}

# Sets `message` and fails, unless every output appears within the grace that a shared file system needs.
check_outputs() {
  local output matches patience=$((SECONDS + grace))
  for output in "${outputs[@]}"; do
    until match_output "$output"; do
      message="It did not write $output."
      ((SECONDS < patience)) && sleep 0.2 || return
    done
  done
  [[ -z $before || $before != "$(list_outputs)" ]] && return
  message="It wrote none of its outputs: what is there was left by an attempt that failed."
  return 1
}

# From here on the user's variables may have any name, so nothing is read by name.
become_task() {
  [[ -d $dir ]] || mkdir -p -- "$dir" || exit
  cd -- "$dir" || exit
  export MUSTER_WORKDIR=$workdir MUSTER_ATTEMPT=$attempt MUSTER_TASK_FILES=$log
  [[ -z $limit ]] || export MUSTER_DEADLINE=$((started / 1000 + limit))
  # Given a script with no #! line, bash starts afresh in place, which costs less than loading bash again.
  [[ $# == 0 && -x $batch/$script.sh ]] || set -- "$@" bash
  set -- "$@" "$batch/$script.sh"
  export "${variables[@]}"
  exec "$@"
}

# Sets `child`. The arguments go in front of the job's command.
begin_attempt() {
  log=$batch/logs/$position before=
  [[ -z $leftovers || ${#outputs[@]} == 0 ]] || before=$(list_outputs)
  clock
  started=$now
  become_task "$@" </dev/null >"$log.out" 2>>"$log.err" 5<&- 6<&- 7>&- 8>&- &
  child=$!
}

# Sets `code`. A trapped signal ends `wait` early, and the task may still be saving its work.
await_attempt() {
  while
    wait "$child"
    code=$?
    ((code > 128)) && kill -0 "$child"
  do :; done 2>/dev/null
  clock
}

# Sets `ending` to the fields of the end record. `cause` is set already if the task was stopped.
judge_attempt() {
  local message='' tail=$log.err
  if [[ -z $cause ]] && ((code == 0)); then
    check_outputs && ending="$task $attempt 0 success" && return
    cause=missing-output
  elif [[ -z $cause && -s $log.setup ]]; then
    cause=setup message=$(<"$log.setup")
  fi
  [[ -s $tail ]] || tail=$log.out
  ending="$task $attempt $code ${cause:-exit} $(printf %s "$message" | encode) $(tail -c 2000 "$tail" | tail -n 20 | encode)"
  return 1
}
