import { posix } from "node:path";
import { partBytes, type Want } from "#core/results/delivery";
import type { Match } from "#core/results/items";
import { lean } from "../library.ts";
import attempt from "../node/attempt.sh";
import { onCluster } from "../parts.ts";
import { sh } from "../shell-text.ts";
import list from "./list.sh";

/** A line for the instance that lists and measures the files that these patterns name. */
export function listScript(workdir: string, wants: Want[]): string {
  const rows = wants.map(({ dir, pattern }, number) => sh`want ${number} ${dir} ${pattern}`);
  const inParts = wants.some(({ target }) => target.kind !== "saved" && target.kind !== "folder");
  const code = [lean(attempt), lean(list), sh`cd -- ${workdir} || exit`, "wants() {", ":", ...rows, "}"];
  return `${onCluster([...code, `list_files ${inParts ? partBytes : 0}`].join("\n"))} </dev/null`;
}

export function readListing(stdout: string): Match[] {
  const entries = stdout.split("\0");
  const measures = entries.pop()?.split("\n") ?? [];
  return entries.slice(0, -1).map((entry) => {
    const [, number, kind, written = ""] = /^(\d+) (\w+) (.*)$/s.exec(entry) ?? [];
    const want = Number(number);
    const path = posix.normalize(kind === "folder" ? `${written}/` : written);
    if (kind === "folder") return { want, file: { path, size: 0, mode: "" } };
    if (kind === "unreadable") return { want, file: { path, size: 0, mode: "" }, flaw: kind };
    const [size, stamp, mode = "", place, sha256, md5s] = measures[Number(kind)]?.split(" ") ?? [];
    const file = { path, size: Number(size), mode: mode.slice(-3), sha256, md5s: md5s?.match(/\w+/g) ?? undefined };
    return { want, file: { ...file, stamp }, flaw: place === "out" ? "linked" : undefined };
  });
}

/** A line for the instance that prints each file's size and stamp as they are now, a line each. */
export function recheckScript(workdir: string, paths: string[]): string {
  const code = sh`cd -- ${workdir} && printf './%s\\0' ${paths} | xargs -0 stat -L -c 'now %s %.9Y'`;
  return `${onCluster(code)} </dev/null`;
}

export function readRecheck(stdout: string): { size: number; stamp?: string }[] {
  return [...stdout.matchAll(/^now (\d+) (\S+)$/gm)].map(([, size, stamp]) => ({ size: Number(size), stamp }));
}
