import type { FoundFile } from "#core/results/delivery";
import { lean } from "../library.ts";
import { onCluster } from "../parts.ts";
import { decodeField } from "../records.ts";
import { quotePath, sh } from "../shell-text.ts";
import move from "./move.sh";
import put from "./put.sh";

export interface Slice {
  path: string;
  size: number;
  start?: number;
}

export interface Put {
  url: string;
  size: number;
  headers?: Record<string, string>;
  /** Checked before anything is sent, for a server that may not check. */
  md5?: string;
  /** The address that the URL's host was found at and allowed for. */
  address?: string;
}

export const contentMd5 = (hex: string) => Buffer.from(hex, "hex").toString("base64");

const define = (name: string, rows: string[]) => [`${name}() {`, ":", ...rows, "}"].join("\n");

const slices = (workdir: string, list: Slice[]) => [
  sh`cd -- ${workdir} || exit`,
  ...list.flatMap(({ path, start = 0, size }) => (size > 0 ? sh`slice ${path} ${start} ${size}` : [])),
];

const takes = (files: FoundFile[]) =>
  define(
    "takes",
    files.map(({ path, size, mode, sha256 = "" }) => sh`take ${path} ${size} ${mode} ${sha256}`),
  );

const sendScript = (workdir: string, list: Slice[]) =>
  `${onCluster([lean(move), ...slices(workdir, list)].join("\n"))} </dev/null`;

/** A command for the instance that turns its input into these files. `folder` is shell text. */
export function receiveScript(folder: string, tag: string, files: FoundFile[]): string {
  return onCluster([lean(move), takes(files), `receive ${folder} ${sh`${tag}`} >/dev/null`].join("\n"));
}

/** Copies files to folders on their own cluster. Each copy is answered as an upload is, with the folder as its text. */
export function copyScript(workdir: string, tag: string, copies: { base: string; rest: string; files: FoundFile[] }[]) {
  const steps = copies.flatMap(({ base, rest, files }, number) => {
    const isRooted = /^[/$~]/.test(base) || (base === "" && rest.startsWith("/"));
    const folder = `${quotePath(isRooted ? base : `$HOME/${base}`)}${sh`${rest}`}`;
    return [
      define("slices", slices(workdir, files)),
      takes(files),
      `text=$({ slices | receive ${folder} ${sh`${tag}`}; } 2>&1) && status=200 || status=500`,
      `echo "${number} $status =$(printf %s "$text" | base64 -w0)"`,
    ];
  });
  return `${onCluster([lean(move), ...steps].join("\n"))} </dev/null`;
}

function configOf({ url, headers = {}, address }: Put): string {
  const { hostname, port, protocol } = new URL(url);
  const options = [
    ["url", url],
    ["connect-timeout", "20"],
    // A link that carries nothing for five minutes is dead.
    ["speed-time", "300"],
    ...Object.entries(headers).map(([name, value]) => ["header", `${name}: ${value}`]),
    ...(address ? [["resolve", `${hostname}:${port || (protocol === "https:" ? 443 : 80)}:${address}`]] : []),
  ];
  return ["globoff", ...options.map(([name, value]) => `${name} = ${JSON.stringify(value)}`)].join("\n");
}

/** Lines for the instance that upload these slices, end to end, cut into `puts`. Each is answered by its position. */
export function putScript(workdir: string, list: Slice[], puts: Put[], bucket?: "own"): string {
  const rows = puts.map((one, number) => sh`put ${number} ${one.size} ${one.md5 ?? ""} ${configOf(one)}`);
  const send = `${sendScript(workdir, list)} | put_all ${bucket ?? ""}`;
  return ["set -o pipefail", lean(put), define("puts", rows), `${send} || exit`].join("\n");
}

/** A line to follow `putScript`, for a file that is too large for the spool and cannot go in parts. */
export function streamScript(workdir: string, file: Slice, one: Put, number: number): string {
  return `${sendScript(workdir, [file])} | ${sh`put_stream ${number} ${one.size} ${configOf(one)}`}`;
}

/** By position: the HTTP status, 0 where nobody answered, and what was said. */
export function readAnswers(stdout: string): Map<number, { status: number; text: string }> {
  const lines = [...stdout.matchAll(/^(\d+) (\d{3}) (=\S*)$/gm)];
  return new Map(
    lines.map(([, number, status, text]) => [Number(number), { status: Number(status), text: decodeField(text) }]),
  );
}
