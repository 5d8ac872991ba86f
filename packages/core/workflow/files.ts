import { posix } from "node:path";
import picomatch from "picomatch";
import type { z } from "zod";
import type { FileSource, Upload } from "../plan.ts";
import { quoted } from "./problems.ts";
import type { Place } from "./reading/place.ts";
import type { FileFields } from "./schema/job.ts";

export const normalise = (path: string): string => posix.normalize(path).replace(/(.)\/$/, "$1");

export const leavesFolder = (path: string): boolean => /^(\/|~(\/|$)|\.\.(\/|$))/.test(normalise(path));

export const distinct = (files: FileSource[]): FileSource[] => [
  ...new Map(files.map((file) => [typeof file === "string" ? file : `${file.from}\0${file.to}`, file])).values(),
];

/** Resolves `files`. A glob stays as it is until there is an upload to match it against. */
export class Files {
  readonly #uploaded?: Set<string>;
  readonly #matches = new Map<string, string[]>();
  readonly #downloads = new Map<string, string>();

  constructor(upload?: Upload) {
    this.#uploaded = upload && new Set(Object.keys(upload.digests));
  }

  has(path: string): boolean {
    return this.#uploaded?.has(path) ?? false;
  }

  resolve(entries: z.output<typeof FileFields> = [], list: Place): FileSource[] {
    return entries.flatMap((entry, index): FileSource[] => {
      const place = list.at(index);
      return (typeof entry === "string" ? this.#local(entry, place) : this.#download(entry, place)) ?? [];
    });
  }

  #local(written: string, place: Place): string[] | undefined {
    if (written === "") return place.refuse("is empty.");
    if (/^\w+:\/\//.test(written)) return place.refuse(`write a download as { from: ${quoted(written)} }.`);
    if (leavesFolder(written)) {
      return place.refuse(
        `${quoted(written)} is outside the workflow's folder. Move it there, or use its path on the cluster in the job.`,
      );
    }
    const path = normalise(written);
    if (!this.#uploaded || this.has(path) || (path !== "." && !picomatch.scan(path).isGlob)) return [path];
    const matches = this.#matches.get(path) ?? [...this.#uploaded].filter(matcher(path));
    this.#matches.set(path, matches);
    return matches.length > 0 ? matches : place.refuse(`${quoted(written)} matches no file.`);
  }

  #download({ from, to = "" }: { from: string; to?: string }, place: Place): FileSource[] | undefined {
    const lastPart = /^\w+:\/\/[^?#]*\/([^/?#]+)\/?([?#]|$)/.exec(from)?.[1] ?? "";
    const intoFolder = (to === "" || to === "." || to.endsWith("/")) && (to === "" || !from.endsWith("/"));
    const path = normalise(intoFolder ? posix.join(to, lastPart) : to);
    if (path === "." || leavesFolder(path)) return place.at("to").refuse("must name a path inside the run's folder.");
    const other = this.#downloads.get(path) ?? from;
    if (other !== from) return place.refuse(`${quoted(path)} is also where ${quoted(other)} goes.`);
    this.#downloads.set(path, from);
    return [{ from, to: path }];
  }
}

/** A folder that matches brings all that it holds, and a name with brackets in it may be meant as it is. */
function matcher(pattern: string): (path: string) => boolean {
  if (pattern === ".") return () => true;
  const matches = picomatch([pattern, `${pattern}/**`], { dot: true });
  return (path) => path.startsWith(`${pattern}/`) || matches(path);
}
