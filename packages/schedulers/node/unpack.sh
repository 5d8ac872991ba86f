# shellcheck shell=bash disable=SC2154 # `workdir` is the caller's

# A copy whose source has gone would still be read by `data/*`. It may be the last one, so it is only moved aside.
# withdraw DIGEST PATH
withdraw() (
  cd -- "$workdir" || exit
  [[ -f $2 && $(sha256sum <"$2") == "$1"* ]] || exit 0
  folder=$(dirname -- "$2")
  mkdir -p ".muster/withdrawn/$folder" && mv -f -- "$2" ".muster/withdrawn/$2" || exit
  rmdir -p -- "$folder" 2>/dev/null || true
)

# Unpacks the archive on its input. After a resume it takes only the files that have changed at their source or are
# missing, so what a job or the user has edited in the run's folder stays.
# unpack_files "DIGEST PATH"...
unpack_files() {
  local entry due=() list=$workdir/.muster/files draft=$workdir/.muster/files.$BASHPID
  local -A had=() wanted=()
  if [[ -e $list ]]; then
    for entry; do wanted[${entry#* }]=1; done
    while IFS= read -r -d '' entry; do
      had[$entry]=1
      [[ ${wanted[${entry#* }]-} ]] || withdraw "${entry%% *}" "${entry#* }" || return
    done <"$list"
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
