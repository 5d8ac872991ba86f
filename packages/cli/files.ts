import { createHash } from "node:crypto";
import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import prettyBytes from "pretty-bytes";
import { postUpload } from "#core/api/runs";
import { InputError } from "#core/errors";
import type { Plan, Upload } from "#core/plan";
import { call } from "./client.ts";
import { messageOf } from "./failure.ts";
import { upload } from "./transfer.ts";

const limitBytes = 2 ** 30;

/** A file or folder, by its path relative to the workflow. */
interface Entry {
  path: string;
  folder: boolean;
  bytes: number;
}

/** Follows links. One that leads back up is refused, since the walk would never end. */
function* walk(root: string, path: string, above: string[] = []): Generator<Entry> {
  const stats = statSync(join(root, path), { throwIfNoEntry: false });
  if (!stats) throw new Error(`there is no ${join(root, path)}`);
  if (!stats.isFile() && !stats.isDirectory()) throw new Error(`${path} is neither a file nor a folder`);
  yield { path, folder: stats.isDirectory(), bytes: stats.isFile() ? stats.size : 0 };
  if (stats.isFile()) return;
  const inode = `${stats.dev}:${stats.ino}`;
  if (above.includes(inode)) throw new Error(`${path} links to a folder that holds it`);
  for (const name of readdirSync(join(root, path))) yield* walk(root, posix.join(path, name), [...above, inode]);
}

/** All that a plan takes from the workflow's folder. A `script` that is not there is one on the cluster. */
export function localFiles(plan: Plan, root: string): Entry[] {
  const listed = Object.values(plan.clusters).flatMap(({ files }) => files.filter((file) => typeof file === "string"));
  const scripts = plan.jobs.flatMap(({ body }) => ("script" in body ? [posix.normalize(body.script)] : []));
  const beside = scripts.filter((script) => !/^(\/|\.\.\/)/.test(script) && existsSync(join(root, script)));
  const entries = new Map<string, Entry>();
  try {
    for (const path of new Set([...listed, ...beside])) {
      for (const entry of walk(root, path)) entries.set(entry.path, entry);
    }
  } catch (error) {
    throw new InputError(`files: ${messageOf(error)}.`);
  }
  const bytes = [...entries.values()].reduce((sum, entry) => sum + entry.bytes, 0);
  if (bytes <= limitBytes) return [...entries.values()];
  const [size, limit] = [bytes, limitBytes].map((count) => prettyBytes(count, { binary: true }));
  throw new InputError(
    `files: ${size} in all, and the limit is ${limit}. Keep large data on the cluster, or fetch it with { from, to }.`,
  );
}

async function digestOf(path: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}

/** Sends the plan's local files to the stack as one tar archive. */
export async function uploadFiles(plan: Plan, root: string): Promise<Upload | undefined> {
  const entries = localFiles(plan, root);
  if (entries.length === 0) return undefined;
  const digests = new Map<string, string>();
  for (const { path, folder } of entries) if (!folder) digests.set(path, await digestOf(join(root, path)));
  const scratch = await mkdtemp(join(tmpdir(), "muster-"));
  try {
    const file = join(scratch, "files.tar");
    const { create } = await import("tar");
    await create(
      { file, cwd: root, follow: true, noDirRecurse: true, strict: true },
      entries.map(({ path }) => path),
    );
    const { archive, url } = await call(postUpload, {});
    await upload(url, file);
    return { archive, digests: Object.fromEntries(digests) };
  } finally {
    await rm(scratch, { recursive: true });
  }
}
