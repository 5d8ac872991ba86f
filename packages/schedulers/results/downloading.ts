import { lean } from "../library.ts";
import { onCluster } from "../parts.ts";
import { sh } from "../shell-text.ts";
import move from "./move.sh";

/**
 * A command for the instance that runs `download`, unless it has been run in this folder for this version of its
 * source. `folder` and `version` are shell text.
 */
export function onceScript(folder: string, name: string, version: string, download: string): string {
  const mark = `${folder}/.muster/downloaded-${name}`;
  const isThere = `[[ $(${onCluster(`cat ${mark}`)} </dev/null 2>/dev/null) == "=$version" ]]`;
  return `(version=${version}; ${isThere} || { ${download} && echo "=$version" | ${onCluster(`cat >${mark}`)}; })`;
}

/** The file gets its name only once curl has said that it is whole. */
export function webDownloadScript(folder: string, name: string, from: string, to: string): string {
  const redirects = from.startsWith("https:") ? "=https" : "=http,https";
  const get = sh`socket= transfer ${new URL(from).href} --location --proto-redir ${redirects} --connect-timeout 20 --speed-time 300`;
  const version = `$(${get} --head 2>/dev/null | grep -iE '^(etag|last-modified):' | cksum)`;
  const draft = `${folder}/.muster/downloading-${name}`;
  const adopt = onCluster(`${lean(move)}\nadopt ${draft} ${folder} ${sh`${to}`}`);
  const download = `(set -o pipefail; ${get} </dev/null | ${onCluster(`cat >${draft}`)}) && ${adopt} </dev/null`;
  return onceScript(folder, name, version, download);
}
