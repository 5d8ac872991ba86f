# shellcheck shell=bash disable=SC2154 # `workdir` is the caller's

# Removes the run's folder and prints its path, if it is there and Muster made it for this run. It is renamed first, so
# that a resume finds all of it or none. Links in it are not followed, and other file systems mounted in it stay.
# remove_folder RUN GENERATION
remove_folder() {
  local owner='' doomed=$workdir.removing later=("$workdir/.muster/$(($2 + 1))".*)
  if [[ -e $workdir || -L $workdir ]]; then
    read -r owner 2>/dev/null <"$workdir/.muster/owner"
    [[ $owner == "$1" && ! -L $workdir ]] || { echo "$workdir stays, since Muster did not make it for this run." >&2; return 1; }
    [[ ! -e ${later[0]} ]] || { echo "$workdir stays, since the run has been resumed." >&2; return 1; }
    mkdir -p -- "$doomed" && mv -T -- "$workdir" "$doomed/$1.$2.$RANDOM" || return
  fi
  local found=("$doomed/$1".*)
  [[ -e ${found[0]} ]] || return 0
  # Package managers leave folders that their owner may not write to.
  find "${found[@]}" -xdev -type d ! -perm -u=rwx -exec chmod u+rwx {} \; 2>/dev/null
  rm -rf --one-file-system -- "${found[@]}" || return
  rmdir -- "$doomed" 2>/dev/null
  printf %s "$workdir"
}
