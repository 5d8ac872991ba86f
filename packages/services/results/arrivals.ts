import { hash } from "node:crypto";
import { posix } from "node:path";
import { GetObjectCommand, type S3Client } from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import { at, type Cluster } from "#core/plan";
import { isLog } from "#core/results/delivery";
import { shown } from "#core/results/items";
import type { Snapshot } from "#core/run/state";
import { leavesFolder } from "#core/workflow/files";
import { quoted } from "#core/workflow/problems";
import { locate } from "#schedulers/folder";
import { onceScript, webDownloadScript } from "#schedulers/results/downloading";
import { sh } from "#schedulers/shell-text";
import { listObjects } from "../objects.ts";
import type { Stage } from "../stage.ts";
import { bucketsOf, describeObject, parseS3 } from "./buckets.ts";
import { downloadScript, secondsFor, unpackScript } from "./parcels.ts";
import { savedFiles } from "./saved.ts";

const digestOf = (...parts: unknown[]) => hash("sha256", JSON.stringify(parts));

/** Until a cluster has opened, only it knows where the run's folder is. */
const folderOf = (snapshot: Snapshot, cluster: Cluster) => `"$(${locate(snapshot, cluster)}; printf %s "$workdir")"`;

/** One object, or all that are under a prefix, each with its path in the run's folder. */
async function objectsAt(stage: Stage, client: S3Client, from: string, to: string) {
  const { Bucket, Key } = parseS3(from);
  const single = Key === "" || Key.endsWith("/") ? undefined : await describeObject(client, from);
  if (single) return [{ key: Key, path: to, size: single.ContentLength ?? 0, etag: at(single, "ETag") }];
  const prefix = Key.replace(/[^/]$/, "$&/");
  const objects = (await listObjects(stage, prefix, Bucket, client)).filter(({ key }) => !key.endsWith("/"));
  if (objects.length === 0) throw new Error("there is no such object or folder, or it may not be read.");
  return objects.map((object) => {
    const name = object.key.slice(prefix.length).replace(/^\/+/, "");
    if (leavesFolder(name)) throw new Error(`the key ${quoted(object.key)} leads outside its folder.`);
    return { ...object, path: posix.join(to, name) };
  });
}

async function bucketDownload(stage: Stage, client: S3Client, folder: string, from: string, to: string) {
  const objects = await objectsAt(stage, client, from, to);
  const [{ Bucket }, expiresIn] = [parseS3(from), secondsFor(objects)];
  const downloads: string[] = [];
  for (const { key, etag } of objects.filter(({ size }) => size > 0)) {
    const url = await getSignedUrl(client, new GetObjectCommand({ Bucket, Key: key }), { expiresIn });
    downloads.push(sh`socket= transfer ${url} -H ${`If-Match: ${etag}`}`);
  }
  const files = objects.map(({ path, size }) => ({ path, size, mode: "" }));
  return onceScript(folder, digestOf(from, to), digestOf(objects), downloadScript(downloads, folder, "files", files));
}

/** Lines for the instance that download a cluster's `files`, unless the folder has them as they are at their source. */
export async function downloadSteps(stage: Stage, snapshot: Snapshot, cluster: Cluster): Promise<string[]> {
  const folder = folderOf(snapshot, cluster);
  const clientOf = bucketsOf(stage, snapshot.run.environment);
  const steps: string[] = [];
  for (const { from, to } of cluster.files.filter((file) => typeof file !== "string")) {
    const fail = (why: string) => sh`{ echo ${`Cannot download ${shown(from)}${why}`} >&2; exit 1; }`;
    try {
      const step = from.startsWith("s3:")
        ? await bucketDownload(stage, await clientOf(parseS3(from).Bucket), folder, from, to)
        : webDownloadScript(folder, digestOf(from, to), from, to);
      steps.push(`${step} || ${fail(".")}`);
    } catch (error) {
      return [fail(`: ${Object(error).message || Object(error).code}`)];
    }
  }
  return steps;
}

/** Lines for the instance that give a resumed run's new nodes the outputs that were saved from the old ones. */
export async function restoreSteps(stage: Stage, snapshot: Snapshot, cluster: Cluster): Promise<string[]> {
  if (!cluster.provision || snapshot.run.generation === 1) return [];
  const saved = await savedFiles(stage, snapshot.run.id, cluster.name);
  const outputs = [...saved.values()].filter(({ path }) => !isLog(path));
  return outputs.length === 0 ? [] : [`${await unpackScript(stage, folderOf(snapshot, cluster), outputs)} || exit`];
}
