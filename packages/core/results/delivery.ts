import type { Ckan } from "../plan.ts";

/** A file as its cluster listed it. `path` is under the run's folder, and ends in `/` for an empty folder. */
export interface FoundFile {
  path: string;
  size: number;
  /** In octal. */
  mode: string;
  /** Absent for what was still being written, such as a log. */
  sha256?: string;
  /** In hex, one for each part. */
  md5s?: string[];
  /** Its time of change, to tell whether it has changed since. */
  stamp?: string;
}

/** A parcel is files' bytes end to end, in the stack's bucket as objects of `partBytes`. */
export interface Parcelled {
  parcel: string;
  offset: number;
}

export type SavedFile = FoundFile & Parcelled;

export type CkanPlace = Record<"url" | "dataset" | "name", string> &
  Pick<Ckan, "token" | "header" | "overflow"> & { description?: string };

/** Where files go. In a folder's `base` the cluster's variables count; `rest` begins at the first sweep value. */
export type Target =
  | { kind: "saved" | "cluster" }
  | { kind: "folder"; base: string; rest: string }
  | { kind: "s3" | "web"; url: string }
  | { kind: "ckan"; ckan: CkanPlace };

/** One pattern, and where its files go. Tasks that name the same one share it. */
export interface Want {
  dir: string;
  pattern: string;
  target: Target;
  tasks: number[];
  /** It is no fault if nothing matches. */
  optional?: boolean;
  failure?: Setback;
}

/** `tries` is how many times in all a delivery is worth trying for this. */
export interface Setback {
  message: string;
  tries: number;
}

export const final = (message: string): Setback => ({ message, tries: 1 });
export const passing = (message: string): Setback => ({ message, tries: 4 });
/** Waits double from a second, so this outlasts a quarter of an hour without the cluster. */
export const outage = (message: string): Setback => ({ message, tries: 11 });

/** One file on its way. Here a URL is the file's own. */
export interface Item {
  file: FoundFile & Partial<Parcelled>;
  target: Target;
  /** Positions in `Delivery.wants`. */
  wants: number[];
  /** Where CKAN is to get a link, once the file is at its target. */
  link?: CkanPlace;
  /** The id of its multipart upload, which a later try goes on with. */
  upload?: string;
  /** Its positions among the uploads of the latest command. */
  puts?: number[];
  /** Where it is known to have arrived whole. Empty for the stack's bucket and for a run's folder. */
  arrived?: string;
  failure?: Setback;
}

/** All that one `publish` execution has to move, and how far it has come. */
export interface Delivery {
  wants: Want[];
  items: Item[];
}

export const partBytes = 32 * 2 ** 20;

/** S3 takes 10,000 parts. */
export const partSizeOf = (size: number) => partBytes * Math.max(1, Math.ceil(size / (partBytes * 10_000)));

export const isLog = (path: string) => path.startsWith(".muster/");

export const urlOf = ({ target }: Item) => ("url" in target ? target.url : "");

export const urlTarget = (url: string): Target => ({ kind: url.startsWith("s3:") ? "s3" : "web", url });

export const isFolder = ({ path }: FoundFile) => path.endsWith("/");

/** Names a pattern across the generations of a run, in which tasks change their numbers. */
export const sourceOf = ({ dir, pattern }: Want) => `${dir}\0${pattern}`;

export const totalBytes = (files: { size: number }[]) => files.reduce((sum, { size }) => sum + size, 0);

/** The first files that keep within both limits, and at least one. */
function upTo<File extends { size: number }>(files: File[], count: number, bytes: number): File[] {
  let sum = 0;
  return files.slice(0, count).filter(({ size }, position) => {
    sum += size;
    return position === 0 || sum <= bytes;
  });
}

/** What the next command moves: files of one kind of target, few enough for one function call to sign and verify. */
export function nextRound({ items }: Delivery): Item[] {
  const open = items.filter(({ arrived, failure }) => arrived === undefined && !failure);
  const kind = open[0]?.target.kind;
  const alike = open.filter(({ target }) => target.kind === kind);
  const files = alike.map(({ file }) => file);
  const linksToCkan = kind === "ckan" || alike.some(({ link }) => link);
  const count = linksToCkan ? 20 : kind === "s3" || kind === "web" ? 2000 : 20_000;
  return alike.slice(0, upTo(files, count, kind === "ckan" ? 2 ** 28 : 2 ** 32).length);
}

/** Why each want is not met, by its position. `cause` is for those that were not got round to. */
export function setbacksOf({ wants, items }: Delivery, cause?: Setback): Map<number, Setback> {
  const setbacks = new Map(wants.flatMap(({ failure }, want) => (failure ? [[want, failure] as const] : [])));
  for (const { wants: own, arrived, failure = cause } of items) {
    if (arrived !== undefined || !failure) continue;
    for (const want of own) if (failure.tries > (setbacks.get(want)?.tries ?? 0)) setbacks.set(want, failure);
  }
  return setbacks;
}
