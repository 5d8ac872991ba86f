# shellcheck shell=bash disable=SC2154 # `match_output` sets `matches`
# Finds the files that patterns name in the current folder, and measures them. Names may hold any byte but NUL.

# Prints `NUMBER PATH` for each file and empty folder, with `!` after the number if a folder could not be searched.
# want NUMBER DIR PATTERN
want() {
  # shellcheck disable=SC2034 # `match_output` reads it
  local dir=./$2 match matches said
  match_output "$3"
  for match in "${matches[@]}"; do
    if [[ -f $match ]]; then
      printf '%s %s\0' "$1" "$match"
    elif [[ -d $match ]]; then
      # A link back to a folder above it holds nothing that is not listed anyway.
      { said=$(LC_ALL=C find -L "$match" -name .muster -prune -o \( -type f -o -type d -empty \) -printf "$1 %p\\0" 2>&1 >&3); } 3>&1 ||
        ! grep -qvi 'file \?system loop detected' <<<"$said" || printf '%s! %s\0' "$1" "$match"
    fi
  done
}

# Prints `NUMBER KIND PATH`, where KIND is `folder`, `unreadable`, or the file's line in what `measure` prints.
classify() {
  local entry path kind count=0
  local -A lines=()
  while IFS= read -r -d '' entry; do
    path=${entry#* }
    if [[ ${entry%% *} == *! || ! -r $path ]]; then
      kind=unreadable
    elif [[ -d $path ]]; then
      kind=folder
    else
      [[ ${lines[$path]-} ]] || { lines[$path]=$((count++)) && printf '%s\0' "$path" >&3; }
      kind=${lines[$path]}
    fi
    printf '%s %s %s\0' "${entry%%[^0-9]*}" "$kind" "$path"
  done
}

# A line for an odd name begins with a backslash.
sums() { xargs -0r "$1" | tr -d '\134' | cut -d ' ' -f 1; }

# A line for each file, with the MD5 of each of its parts.
part_sums() {
  local path size small=()
  while IFS= read -r -d '' path && read -r size _ <&3; do
    ((size > $1)) || { small+=("$path") && continue; }
    ((${#small[@]} == 0)) || printf '%s\0' "${small[@]}" | sums md5sum || return
    small=()
    SHELL=/bin/sh split -a 4 -b $(($1 * ((size - 1) / ($1 * 10000) + 1))) --filter=md5sum "$path" |
      cut -c -32 | paste -sd , || return
  done <"$scratch/paths" 3<"$scratch/stats"
  ((${#small[@]} == 0)) || printf '%s\0' "${small[@]}" | sums md5sum
}

places() {
  local path
  while IFS= read -r -d '' path; do if [[ $path == /* ]]; then echo out; else echo in; fi; done
}

# Prints what `classify` does for the caller's `wants`, a NUL, and `SIZE STAMP MODE in|out SHA256 MD5S` for each file.
# list_files PART_BYTES|0
list_files() (
  set -o pipefail
  scratch=$(mktemp -d) || exit
  trap 'rm -rf "$scratch"' EXIT
  wants >"$scratch/found"
  classify <"$scratch/found" 3>"$scratch/paths" || exit
  printf '\0'
  xargs -0r stat -L -c '%s %.9Y %a' <"$scratch/paths" >"$scratch/stats" || exit
  xargs -0r realpath -z --relative-base=. <"$scratch/paths" | places >"$scratch/places" || exit
  sums sha256sum <"$scratch/paths" >"$scratch/sha256s" || exit
  { (($1 == 0)) || part_sums "$1"; } >"$scratch/md5s" || exit
  paste -d ' ' "$scratch"/{stats,places,sha256s,md5s}
)
