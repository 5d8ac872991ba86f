import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { globSync } from "tinyglobby";
import { postUpload } from "#core/api/runs";
import { InputError } from "#core/errors";
import type { Plan, Upload } from "#core/plan";
import { leavesFolder, normalise } from "#core/workflow/files";
import { limits, mebibytes } from "#core/workflow/limits";
import { call } from "./client.ts";
import { messageOf } from "./failure.ts";
import { upload } from "./transfer.ts";

/** A file or folder, by its path relative to the workflow. */
type Entry = [path: string, stats: fs.Stats];

/** Follows links. One that leads back up is refused, since the walk would never end. */
function* walk(root: string, path: string, above: string[] = []): Generator<Entry> {
  const source = join(root, path);
  const stats = fs.statSync(source, { throwIfNoEntry: false });
  if (!stats) throw new Error(`there is no ${source}`);
  if (!stats.isFile() && !stats.isDirectory()) throw new Error(`${source} is neither a file nor a folder`);
  fs.accessSync(source, fs.constants.R_OK);
  if (path !== ".") yield [path, stats]; // The run's folder keeps its own mode.
  if (stats.isFile()) return;
  const real = fs.realpathSync.native(source);
  if (above.includes(real)) throw new Error(`${source} links to a folder that holds it`);
  for (const name of fs.readdirSync(source)) yield* walk(root, posix.join(path, name), [...above, real]);
}

/** A name that exists is meant as it is, even with brackets in it. */
function expand(root: string, pattern: string): string[] {
  if (fs.existsSync(join(root, pattern))) return [pattern];
  const matches = globSync(pattern, { cwd: root, dot: true, onlyFiles: false, expandDirectories: false });
  if (matches.length === 0) throw new Error(`there is no ${join(root, pattern)}`);
  return matches.map(normalise);
}

/** A `script` that is not beside the workflow is one on the cluster. */
function named({ clusters, jobs }: Plan, root: string): string[] {
  const listed = Object.values(clusters).flatMap(({ files }) => files.filter((file) => typeof file === "string"));
  const scripts = new Set(jobs.flatMap(({ body }) => ("script" in body ? body.script : [])));
  const beside = [...scripts].filter((script) => !leavesFolder(script) && fs.existsSync(join(root, script)));
  return [...new Set([...listed.flatMap((pattern) => expand(root, pattern)), ...beside])];
}

/** All that a plan takes from the workflow's folder, checked to be there and within the limit. */
export function localFiles(plan: Plan, root: string): Entry[] {
  try {
    const entries = [...new Map(named(plan, root).flatMap((path) => [...walk(root, path)]))];
    const bytes = entries.reduce((sum, [, stats]) => sum + (stats.isFile() ? stats.size : 0), 0);
    if (bytes <= limits.uploadBytes) return entries;
    throw new Error(
      `they come to more than ${mebibytes(limits.uploadBytes)}. Keep large data on the cluster, or fetch it with { from, to }`,
    );
  } catch (error) {
    throw new InputError(`files: ${messageOf(error)}.`);
  }
}

/** Writes the archive, and gives the digest of each file as it went in. */
async function pack(entries: Entry[], root: string, file: string): Promise<Upload["digests"]> {
  const archive = (await import("tar-stream")).default.pack();
  const digests = new Map<string, string>();
  const fill = async () => {
    for (const [name, stats] of entries) {
      const header = { name, mode: stats.mode & 0o777, mtime: stats.mtime };
      if (stats.isDirectory()) archive.entry({ ...header, type: "directory" });
      else {
        const hash = createHash("sha256");
        const source = fs.createReadStream(join(root, name)).on("data", (chunk) => hash.update(chunk));
        await pipeline(source, archive.entry({ ...header, size: stats.size }));
        digests.set(name, hash.digest("hex"));
      }
    }
    archive.finalize();
  };
  await Promise.all([fill(), pipeline(archive, fs.createWriteStream(file))]).catch((error) => {
    throw new InputError(`files: cannot pack them in ${file}: ${messageOf(error)}. Did one change meanwhile?`);
  });
  return Object.fromEntries(digests);
}

/** Sends the plan's local files to the stack as one tar archive. */
export async function uploadFiles(plan: Plan, root: string): Promise<Upload | undefined> {
  const entries = localFiles(plan, root);
  if (entries.length === 0) return undefined;
  const scratch = fs.mkdtempSync(join(tmpdir(), "muster-"));
  try {
    const file = join(scratch, "files.tar");
    const digests = await pack(entries, root, file);
    const { archive, url } = await call(postUpload, {});
    await upload(url, file);
    return { archive, digests };
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}
