# shellcheck shell=bash

# Turns "qstat -f" into rows of name|id|state|exit status|comment. A line that starts with a tab continues the last.
pbs_rows() {
  local line key=other
  local -A job=()
  while IFS= read -r line; do
    case $line in
      'Job Id: '*)
        # Once a job has begun, its comment holds times.
        [[ ${job[job_state]-} == [QHW] ]] || job[comment]=''
        [[ -z ${job[id]-} ]] || echo "${job[Job_Name]-}|${job[id]}|${job[job_state]-}|${job[status]-}|${job[comment]-}"
        job=([id]=${line#*: }) key=id
        ;;
      '    Job_Name = '* | '    job_state = '* | '    comment = '*) key=${line%% = *} key=${key##* } job[$key]=${line#* = } ;;
      '    '[Ee]'xit_status = '*) key=status job[status]=${line#* = } ;;
      $'\t'*) [[ $key == other ]] || job[$key]+=${line#?} ;;
      *) key=other ;;
    esac
  done < <(cat && printf '\nJob Id: \n')
}

# qstat exits 35 for a job that has ended and 153 for one that it has forgotten, and still prints the others.
pbs_show() {
  qstat -f -t "$@" | pbs_rows
  [[ ${PIPESTATUS[0]} =~ ^(0|35|153)$ ]]
}

# pbs_query HISTORY_FLAG MISSING_ID... History is an extra: it may be off.
pbs_query() (
  set -f # the ids of arrays hold brackets
  ids=$(qselect -u "$(id -un)") || exit
  # shellcheck disable=SC2086 # one id a word
  [[ -z $ids ]] || pbs_show $ids || exit
  (($# == 1)) || pbs_show ${1:+"$1"} "${@:2}" 2>/dev/null || true
)

# pbs_cancel NAME... Torque names the tasks of an array NAME-POSITION, and goes on listing those that have ended.
pbs_cancel() {
  local pause rows name id state wanted left
  for pause in 0 0.2 0.5 1 2 4; do
    sleep "$pause"
    rows=$(pbs_query '') || return
    left=()
    while IFS='|' read -r name id state _; do
      for wanted; do
        [[ $state != [FXC] && ($name == "$wanted" || ($id == *\[* && ${name%-*} == "$wanted")) ]] || continue
        id=${id/\[*\]/[]}
        [[ " ${left[*]-} " == *" $id "* ]] || left+=("$id")
      done
    done <<<"$rows"
    ((${#left[@]})) || return 0
    qdel "${left[@]}" || true
  done
  echo "The scheduler is still stopping ${left[*]}" >&2
  return 1
}
