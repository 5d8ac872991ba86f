# shellcheck shell=bash disable=SC2154 # `workdir` is the caller's

# The folder is renamed first, so that a resume finds all of it or none.
# set_aside RUN GENERATION
set_aside() {
  local owner='' later=("$workdir/.muster/$(($2 + 1))".*)
  [[ -e $workdir || -L $workdir ]] || return 0
  read -r owner 2>/dev/null <"$workdir/.muster/owner"
  [[ $owner == "$1" && ! -L $workdir ]] || { echo "$workdir stays, since Muster did not make it for this run." >&2; return 1; }
  [[ ! -e ${later[0]} ]] || { echo "$workdir stays, since the run has been resumed." >&2; return 1; }
  mv -T -- "$workdir" "$workdir.removing.$1.$RANDOM" && printf %s "$workdir"
}

# Links are not followed, and other file systems that are mounted inside stay.
remove_aside() {
  local found=("$workdir.removing.$1".*)
  [[ -e ${found[0]} ]] || return 0
  # Package managers leave folders that their owner may not write to.
  find "${found[@]}" -xdev -type d ! -perm -u=rwx -exec chmod u+rwx {} \; 2>/dev/null
  rm -rf --one-file-system -- "${found[@]}"
}

# Removes the run's folder and prints its path, if it is there and Muster made it for this run. Another cluster on the
# same file system may be doing the same, so each step has a second try.
# remove_folder RUN GENERATION
remove_folder() {
  set_aside "$@" 2>/dev/null || set_aside "$@" || return
  remove_aside "$1" 2>/dev/null || remove_aside "$1"
}
