# shellcheck shell=bash disable=SC2154 # `workdir` and `ledger` are the caller's
# Keeps a run's secrets on a cluster, for its owner alone, until the cluster closes.

# Reads lines of `FILE BASE64`. The object that they come from is deleted on receipt, so a repeat may get none.
# keep_secrets FOLDER FILE...
keep_secrets() {
  local file value folder=$workdir/$1 draft=.$BASHPID
  shift
  umask 077
  mkdir -p "$folder" && chmod 700 "$folder" || return
  while read -r file value; do
    printf %s "$value" | base64 -d >"$folder/$draft" && mv "$folder/$draft" "$folder/$file" || return
  done
  # The run may have been cancelled meanwhile.
  [[ ! -e $ledger/closed ]] || { rm -rf "$folder"; return; }
  for file; do
    [[ -e $folder/$file ]] || { echo "The secret ${file//%//} did not reach the cluster." >&2; return 1; }
  done
}
