import { posix } from "node:path";
import { at } from "../plan.ts";
import { leavesFolder } from "../workflow/files.ts";
import { quoted } from "../workflow/problems.ts";
import {
  type Delivery,
  type FoundFile,
  final,
  type Item,
  isFolder,
  isLog,
  type Target,
  urlTarget,
  type Want,
} from "./delivery.ts";

/** What a cluster found for one want. */
export interface Match {
  want: number;
  file: FoundFile;
  /** `linked`: a link takes it outside the run's folder. */
  flaw?: "unreadable" | "linked";
}

const isPublished = ({ kind }: Target) => kind !== "saved" && kind !== "cluster";

/** A URL is a folder, unless it ends in the file's own name, or has a query, as a signed one does. */
export function addressOf(folder: string, path: string): string {
  const isS3 = folder.startsWith("s3:");
  const [, base = "", query = ""] = isS3 ? [folder, folder] : (/^([^?#]*)(\?[^#]*)?/.exec(folder) ?? []);
  const encode = (text: string) => (isS3 ? text : text.split("/").map(encodeURIComponent).join("/"));
  const last = /^\w+:\/\/.+\/([^/]+)$/.exec(base)?.[1];
  if (last && (query || last === encode(posix.basename(path)))) return base + query;
  return `${base.replace(/\/$/, "")}/${encode(path)}${query}`;
}

/** A URL without its password and query, which may be a signature. */
export function shown(url: string): string {
  return url.startsWith("s3:") ? url : url.replace(/\/\/[^/]*@/, "//").replace(/[?#].*/, "");
}

function ownTarget(target: Target, path: string): Target {
  if ("url" in target) return { ...target, url: addressOf(target.url, path) };
  return "ckan" in target ? { ...target, ckan: { ...target.ckan, name: target.ckan.name || path } } : target;
}

function faultOf({ file: { path }, flaw }: Match, { target }: Want): string | undefined {
  if (leavesFolder(path)) return `${quoted(path)} is outside the run's folder.`;
  if (path.includes("\uFFFD")) return `The name of ${quoted(path)} is not UTF-8. Rename it.`;
  if (flaw === "unreadable") return `${quoted(path)} cannot be read.`;
  if (flaw === "linked" && isPublished(target)) {
    return `${quoted(path)} is a link to outside the run's folder, so it is not published. Copy it in instead.`;
  }
  return undefined;
}

function isLeftOut({ file }: Match, { dir, target }: Want): boolean {
  if (isLog(file.path)) return !isLog(dir) || file.size === 0;
  return file.path === "./" || (isFolder(file) && isPublished(target) && target.kind !== "folder");
}

/** Two files must not overwrite each other. CKAN's names are only labels, so there they are told apart. */
function separate(items: Item[]): void {
  const places = new Map<string, Item[]>();
  for (const item of items) {
    const { target } = item;
    if (!("url" in target || "ckan" in target)) continue;
    const place = "url" in target ? target.url : [target.ckan.url, target.ckan.dataset, target.ckan.name].join("\0");
    if (!places.get(place)?.push(item)) places.set(place, [item]);
  }
  for (const rivals of [...places.values()].filter(({ length }) => length > 1)) {
    const names = rivals.slice(0, 2).map(({ file }) => quoted(file.path));
    for (const item of rivals) {
      const { target, file } = item;
      if ("ckan" in target) target.ckan.name += ` (${file.path})`;
      else if ("url" in target) {
        item.failure = final(`${names.join(" and ")} would both go to ${shown(target.url)}. Name a folder, with a /.`);
      }
    }
  }
}

/** A function relays CKAN's files, and must be done within its time. */
const mostCkanBytes = 2 ** 29;

/** Sends a file that is too large for CKAN to its overflow instead. CKAN then gets a link. */
export function overflow(item: Item): void {
  const { target, file } = item;
  if (target.kind !== "ckan") return;
  const { ckan } = target;
  if (ckan.overflow) Object.assign(item, { link: ckan, target: urlTarget(addressOf(ckan.overflow, file.path)) });
  else {
    const advice = "Set ckan.overflow to an s3:// or https:// folder, and CKAN gets a link.";
    item.failure = final(`${quoted(file.path)} is too large for CKAN at ${shown(ckan.url)}. ${advice}`);
  }
}

const keyOf = ({ file, target }: Pick<Item, "file" | "target">) => JSON.stringify([file.path, target]);

/** Gives each file that was found its destination. What arrived in an earlier try, and has not changed, is done. */
export function sortMatches(wants: Want[], matches: Match[], earlier?: Delivery): Delivery {
  const items = new Map<string, Item>();
  const met = new Set<Want>();
  for (const match of matches) {
    const want = at(wants, match.want);
    if (isLeftOut(match, want)) continue;
    met.add(want);
    const fault = faultOf(match, want);
    if (fault) {
      want.failure ??= final(fault);
      continue;
    }
    const file = isLog(match.file.path) ? { ...match.file, sha256: undefined } : match.file;
    const item: Item = { file, target: ownTarget(want.target, file.path), wants: [match.want] };
    const twin = items.get(keyOf(item));
    if (!twin) items.set(keyOf(item), item);
    else if (twin.wants.at(-1) !== match.want) twin.wants.push(match.want);
  }
  for (const want of wants.filter((want) => !want.optional && !met.has(want))) {
    want.failure = final(`No file matches ${quoted(posix.join(want.dir, want.pattern))}.`);
  }
  const list = [...items.values()];
  separate(list);
  for (const item of list) if (item.file.size > mostCkanBytes) overflow(item);
  const tried = new Map(earlier?.items.map((item) => [keyOf(item), item]));
  const resumed = list.map((item) => {
    const before = tried.get(keyOf(item));
    if (before?.file.size !== item.file.size || before.file.sha256 !== item.file.sha256) return item;
    const isDone = before.arrived !== undefined && !before.link;
    return isDone ? { ...before, wants: item.wants } : { ...item, upload: before.upload };
  });
  return { wants, items: resumed };
}
