# shellcheck shell=bash
# Files leave a cluster and reach it as one stream of their bytes, end to end. Both sides know the names and sizes.

# slice PATH OFFSET LENGTH
slice() { dd if="./$1" iflag=skip_bytes,count_bytes skip="$2" count="$3" bs=128K status=none || exit; }

# Reads one file from the stream into a draft. MODE and SHA256 may be empty.
# take PATH SIZE MODE SHA256
take() {
  paths+=("$1")
  [[ $1 != */ ]] || return 0
  local draft=${#paths[@]}
  head -c "$2" >"$draft" || exit
  echo "$draft $2" >>sizes
  [[ -z $3 ]] || echo "$draft" >>"mode-$3"
  [[ -z $4 ]] || echo "$4  $draft" >>sums
}

check_drafts() {
  local list
  : >>sizes
  if [[ $(cut -d ' ' -f 1 sizes | xargs -r stat -c '%n %s') != "$(<sizes)" ]] || { [[ -e sums ]] && ! sha256sum --status -c sums; }; then
    echo "The copy does not match its size and checksum: the transfer was cut off, or a file changed meanwhile." >&2
    return 1
  fi
  for list in mode-*; do [[ ! -e $list ]] || xargs chmod "${list#mode-}" <"$list" || return; done
}

# Makes the folder that a path is in, unless a link would take it outside `root`.
make_parent() {
  local parent=$root/$1
  parent=${parent%/*}
  [[ $parent != "$made" ]] || return 0
  if [[ $(realpath -m -- "$parent/.")/ != "${root%/}"/* ]]; then
    echo "A link would take $1 outside $root." >&2
    return 1
  fi
  mkdir -p -- "$parent" && made=$parent
}

# Puts what the caller's `takes` reads under a folder, and prints that folder. A file appears whole or not at all.
# Drafts that an earlier try under the same TAG left are removed.
# receive FOLDER TAG
receive() (
  paths=() made='' count=0
  mkdir -p -- "$1" && cd -- "$1" && shown=$PWD && root=$(pwd -P) || exit
  rm -rf ".muster-$2".*
  drafts=$(mktemp -d "$root/.muster-$2.XXXXXX") && cd -- "$drafts" || exit
  trap 'rm -rf -- "$drafts"' EXIT
  takes
  check_drafts || exit
  for path in "${paths[@]}"; do
    ((++count))
    make_parent "$path" || exit
    [[ $path == */ ]] || mv -fT "$count" "$root/$path" || exit
  done
  printf %s "$shown"
)

# Moves a finished download to its place under a folder.
# adopt DRAFT FOLDER PATH
adopt() {
  local root made=
  root=$(cd -- "$2" && pwd -P) && make_parent "$3" && mv -fT -- "$1" "$root/$3"
}
