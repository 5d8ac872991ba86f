# shellcheck shell=bash
# Secrets pass through builtins and pipes only, so no command line ever holds one.

# muster_secret VARIABLE NAME
muster_secret() {
  local muster_path=$MUSTER_WORKDIR/.muster/secrets/${2//\//%}
  [[ -r $muster_path ]] || muster_fail "The secret $2 is not on the cluster."
  IFS= read -r -d '' "$1" <"$muster_path" || true
}

# Prints a sed program that hides these secrets. sed sees a line at a time, so each line of a value is hidden by
# itself, but for those of mere punctuation.
muster_mask_program() {
  local name value line pattern=''
  for name; do
    muster_secret value "${name#password:}"
    [[ $name != password:* ]] || value=${value#*:}
    while read -r line; do
      line=${line%$'\r'}
      [[ $line == *[![:punct:][:space:]]* || ($line && $line == "${value%$'\n'}") ]] || continue
      pattern+="|$(printf '%s' "$line" | LC_ALL=C sed 's,[][\\/.^$*+?(){}|],\\&,g')"
    done < <(printf '%s\n' "$value")
  done
  [[ -z $pattern ]] || printf 's/%s/***/g\n' "${pattern#|}"
}

# It outlives a signal to the job, whose last words matter most.
muster_filter() {
  trap '' TERM INT HUP USR1 USR2
  LC_ALL=C exec stdbuf -oL sed -E -f <(printf '%s\n' "$1")
}

# muster_mask MARK NAME...: runs the job's script again behind the filters, with a mark that makes this a no-op.
muster_mask() {
  [[ $1 != masked ]] || return 0
  local program filters status=0 turn
  program=$(muster_mask_program "${@:2}")
  exec 3> >(muster_filter "$program")
  filters=$!
  exec 4> >(muster_filter "$program" >&2)
  trap : TERM INT HUP USR1 USR2
  bash "$0" masked >&3 2>&4 3>&- 4>&- || status=$?
  exec 3>&- 4>&-
  # The second filter holds the first one's pipe, so the first ends last; a process left behind may hold both.
  for ((turn = 0; turn < 250; turn++)); do
    kill -0 "$filters" 2>/dev/null || break
    sleep 0.02
  done
  exit "$status"
}
