# shellcheck shell=bash disable=SC2154
# Secrets pass through builtins and pipes only, so no command line ever holds one. The job's script sets
# muster_secrets to their folder, and muster_masked to their names.

# muster_secret VARIABLE NAME
muster_secret() {
  local muster_path=$MUSTER_WORKDIR/$muster_secrets/${2//\//%}
  [[ -r $muster_path ]] || muster_fail "The secret $2 is not on the cluster."
  IFS= read -r -d '' "$1" <"$muster_path" || true
}

# Prints a sed program that hides the secrets. sed sees a line at a time, so each line of a value is hidden by
# itself, but for those of mere punctuation.
muster_mask_program() {
  local name value line pattern=''
  for name in "${muster_masked[@]}"; do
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

# muster_mask MARK: runs the job's script again behind the filters, with a mark that makes this a no-op.
muster_mask() {
  [[ $1 != masked ]] || return 0
  local program filters status=0
  program=$(muster_mask_program)
  exec 3> >(muster_filter "$program")
  filters=$!
  exec 4> >(muster_filter "$program" >&2)
  trap : TERM INT HUP USR1 USR2
  bash "$0" masked >&3 2>&4 3>&- 4>&- || status=$?
  exec 3>&- 4>&-
  muster_drain "$filters"
  exit "$status"
}
