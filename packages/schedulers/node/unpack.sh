# shellcheck shell=bash disable=SC2154 # `workdir` is the caller's

# Unpacks the archive on its input. After a resume it takes only the files that have changed at their source or are
# missing, so what a job or the user has edited in the run's folder stays.
# unpack_files "DIGEST PATH"...
unpack_files() {
  local entry due=() list=$workdir/.muster/files draft=$workdir/.muster/files.$BASHPID
  local -A had=()
  if [[ -e $list ]]; then
    while IFS= read -r -d '' entry; do had[$entry]=1; done <"$list"
    for entry; do [[ ${had[$entry]-} && -e $workdir/${entry#* } ]] || due+=("${entry#* }"); done
  fi
  if ((${#due[@]} == $#)) || [[ ! -e $list ]]; then
    tar -x -C "$workdir" || return
  elif ((${#due[@]})); then
    tar -x -C "$workdir" --no-unquote --no-wildcards --null -T <(printf '%s\0' "${due[@]}") || return
  fi
  cat >/dev/null
  { (($# == 0)) || printf '%s\0' "$@"; } >"$draft" && mv "$draft" "$list"
}
