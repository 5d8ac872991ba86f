# shellcheck shell=bash

# prometheus_rows URL: prints name|id|code|prometheus for each of this user's series.
prometheus_rows() {
  local reply series name id
  reply=$(curl --silent --show-error --fail --max-time 30 --get --url "$1/api/v1/query" \
    --data-urlencode "query=job_status{username=~\"$(id -un)|\"}") || return
  if ! [[ $reply =~ \"status\":\ *\"success\" ]]; then
    echo "Prometheus did not answer the query: ${reply:0:200}" >&2
    return 1
  fi
  tr -d ' \n' <<<"$reply{" | tr '{' '\n' | while IFS= read -r series; do
    [[ $series =~ \"name\":\"([^\"]+)\" ]] || continue
    name=${BASH_REMATCH[1]}
    [[ $series =~ \"jobid\":\"([^\"]+)\" ]] || continue
    id=${BASH_REMATCH[1]}
    [[ $series =~ \"value\":\[[^,]*,\"([^\"]*)\" ]] || continue
    echo "$name|$id|${BASH_REMATCH[1]}|prometheus"
  done | sort
}

# prometheus_query URL MISSING_ID... An exporter that is down looks like an empty queue, so only the scheduler
# (ask_scheduler) can confirm that a task is gone. Its silence is borne for a job that Prometheus lists by now.
prometheus_query() {
  local rows id
  rows=$(prometheus_rows "$1") || return
  if (($# > 1)) && ! ask_scheduler; then
    for id in "${@:2}"; do [[ $rows == *"|${id%%[!0-9]*}"[!0-9]* ]] || return; done
  fi
  printf '%s\n' "$rows"
}
