# shellcheck shell=bash
# What a part of a command has at hand on the SSM instance. Its caller defines `main`, and `hop` as ssh's arguments.
socket=${MUSTER_SOCKET-}
hop=()

# Swaps the agent's environment for the submitter's, from the first of these files that is still there.
load_environment() {
  local _file _entry _name
  for _file; do [[ -r $_file ]] && break; done
  [[ -r $_file ]] || { echo "The environment that the run was started with is gone." >&2; return 1; }
  unset MUSTER_SOCKET MUSTER_AGENT LANG
  while IFS= read -r -d '' _entry; do
    _name=${_entry%%=*}
    if [[ $_name =~ ^BASH_FUNC_([[:alnum:]_-]+)(%%|\(\))$ ]]; then
      eval "${BASH_REMATCH[1]} ${_entry#*=}" && export -f "${BASH_REMATCH[1]}"
    elif [[ ! $_name =~ ^(MUSTER_SECRET_.*|MUSTER_BATCH|MUSTER_NODE_DIR|SHELLOPTS|BASHOPTS|SHLVL|PWD|OLDPWD|E?UID|PPID|_)$ ]]; then
      export "${_entry?}"
    fi
  done <"$_file" 2>/dev/null
  [[ -z ${MUSTER_UMASK-} ]] || umask "$MUSTER_UMASK"
  unset MUSTER_UMASK
}

# transfer SIGNED_URL CURL_ARGUMENT...: any user can read a command line, so the URL is not on it.
transfer() {
  curl --disable --config <(printf 'url = "%s"\n' "$1") --silent --show-error --fail --globoff \
    ${socket:+--unix-socket "$socket" --noproxy '*'} "${@:2}"
}

download() { transfer "$1"; }

# upload SIGNED_URL FILE
upload() { transfer "$1" --retry 3 --upload-file "$2"; }

# Runs code on the cluster, with this input and output.
on_cluster() {
  if ((${#hop[@]})); then over_ssh "$1"; else (eval "$1"); fi
}

# Prints `muster-reply LABEL BASE64` for what `main` printed, its exit code and its errors. Past LIMIT characters,
# which SSM would cut, the reply goes to URL and `@` takes its place.
# reply LABEL LIMIT URL
reply() {
  local _text _file
  _text=$({
    _errors=$(main 2>&1 >&3 3>&-)
    printf '\36%s\36%s' "$?" "${_errors:$((${#_errors} > 2000 ? ${#_errors} - 2000 : 0))}"
  } 3>&1 | base64 -w0)
  if ((${#_text} > $2)); then
    _file=$(mktemp) || return
    printf %s "$_text" >"$_file" && upload "$3" "$_file" && _text=@
    rm -f "$_file"
    [[ $_text == @ ]] || return
  fi
  printf '\nmuster-reply %s %s .\n' "$1" "$_text"
}
