# shellcheck shell=bash disable=SC2154 # `ledger` is the caller's
# The steps of an order. It may arrive twice, late, or beside its own repeat; each step answers through the ledger.

# `write` fills a new folder, which then becomes the batch's in one step.
# stage_batch BATCH
stage_batch() {
  local folder=$ledger/batches/$1 draft=$ledger/batches/.$1.$HOSTNAME.$BASHPID
  [[ ! -e $folder ]] || return 0
  mkdir -p "$draft/logs" && cd "$draft" && write && cd "$ledger" && mv -T "$draft" "$folder" && return
  cd "$ledger" && rm -rf "$draft" && [[ -e $folder ]]
}

# `submit` runs at most once. A repeat gets its receipt, or if there is none yet, says that the outcome is unknown.
# queue_batch BATCH
queue_batch() {
  local folder=$ledger/batches/$1 receipt=unknown
  is_cancelled "$1" && return
  stage_batch "$1" && cd "$folder" || return
  if claim claim; then
    (submit) </dev/null >submit.out 2>submit.err
    echo "$? $(encode <submit.out) $(tail -c 2000 submit.err | encode)" >receipt.draft && mv receipt.draft receipt
  fi
  [[ -L claim ]] || return
  [[ ! -e receipt ]] || receipt=$(<receipt)
  # Only a plain acceptance can wait to be heard.
  if [[ $receipt == '0 '* ]]; then
    post "$1.$BASHPID.receipt" receipt "$1" "$receipt"
  else
    post "$1.$BASHPID.now" receipt "$1" "$receipt"
  fi
}

# hand_batch BATCH [NODE]: with NODE, that node's pilot starts it.
hand_batch() {
  is_cancelled "$1" && return
  stage_batch "$1" || return
  if [[ ${2-} ]]; then
    mkdir -p "$ledger/nodes/$2" && : >"$ledger/nodes/$2/$1" && post "$1.handed" taken "$1" "$2"
  else
    start_worker "$1"
  fi
}

# Leaves the tombstone, and fails if the batch has got further than that can undo.
# forestall BATCH
forestall() {
  mkdir -p "$ledger"/{cancelled,inbox,reports,"batches/$1/logs"} && : >"$ledger/cancelled/$1" || exit
  ln -sT cancelled "$ledger/batches/$1/claim" 2>/dev/null
  [[ $(readlink "$ledger/batches/$1/claim") == cancelled ]] && post "$1.done.now" "done" "$1" 0
}

# Those that had reached the scheduler are confirmed once `cancel` says that it no longer holds them.
# cancel_queued BATCH...
cancel_queued() {
  local number submitted=()
  for number; do forestall "$number" || submitted+=("$number"); done
  ((${#submitted[@]})) || return 0
  for number in "${submitted[@]}"; do
    for _ in {1..150}; do
      [[ -e $ledger/batches/$number/receipt ]] || is_abandoned "$ledger/batches/$number/claim" && break
      sleep 0.2
    done
  done
  # A job has half a minute to obey before it is killed.
  for _ in {1..5}; do
    (cancel) </dev/null >/dev/null || continue
    for number in "${submitted[@]}"; do post "$number.done.now" "done" "$number" 0; done
    return
  done
  return 1
}

# Tells the watch that there is new work, and how many ends of queued tasks are now worth reporting.
announce_order() {
  local now
  clock
  echo "$now $1" >"$ledger/ordered"
}
