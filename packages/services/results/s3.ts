import { setImmediate } from "node:timers/promises";
import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  type Part,
  PutObjectCommand,
  paginateListParts,
  type S3Client,
  UploadPartCommand,
} from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import { at } from "#core/plan";
import { type FoundFile, type Item, partBytes, partSizeOf, urlOf } from "#core/results/delivery";
import { contentMd5, type Put, putScript, readAnswers, type Slice } from "#schedulers/results/moving";
import type { Reply } from "#schedulers/scheduler";
import { unless } from "../errors.ts";
import { bucketsOf, describeObject, parseS3 } from "./buckets.ts";
import { secondsFor } from "./parcels.ts";
import { forItem, refusalOf } from "./refusals.ts";
import type { Round } from "./rounds.ts";

const metadataOf = (file: FoundFile) => ({ Metadata: { sha256: at(file, "sha256") } });

async function isThere(client: S3Client, item: Item): Promise<boolean> {
  const found = await describeObject(client, urlOf(item));
  return found?.ContentLength === item.file.size && found.Metadata?.sha256 === item.file.sha256;
}

async function partsOf(client: S3Client, item: Item): Promise<Part[]> {
  const parts: Part[] = [];
  const upload = { ...parseS3(urlOf(item)), UploadId: item.upload };
  for await (const { Parts = [], IsTruncated } of paginateListParts({ client }, upload)) {
    parts.push(...Parts);
    // The last page has a marker too, which the SDK would follow for ever.
    if (!IsTruncated) break;
  }
  return parts;
}

/** The uploads that a file still needs. S3 checks each against the MD5 that was taken on the cluster. */
async function putsOf(client: S3Client, item: Item, expiresIn: number): Promise<(Put & Slice)[]> {
  const { file } = item;
  const object = parseS3(urlOf(item));
  const md5s = at(file, "md5s").map(contentMd5);
  if (file.size <= partBytes) {
    const put = new PutObjectCommand({ ...object, ...metadataOf(file), ContentMD5: md5s[0] });
    const url = await getSignedUrl(client, put, { expiresIn });
    return [{ path: file.path, size: file.size, url, headers: { "Content-MD5": at(md5s, 0) } }];
  }
  if (!item.upload && (await isThere(client, item))) {
    item.arrived = urlOf(item);
    return [];
  }
  const sent = item.upload ? await partsOf(client, item).catch(unless("NoSuchUpload")) : undefined;
  if (!sent)
    item.upload = (await client.send(new CreateMultipartUploadCommand({ ...object, ...metadataOf(file) }))).UploadId;
  const have = new Set(sent?.map(({ PartNumber }) => PartNumber));
  const partSize = partSizeOf(file.size);
  const puts: (Put & Slice)[] = [];
  for (const [position, ContentMD5] of md5s.entries()) {
    if (have.has(position + 1)) continue;
    const part = new UploadPartCommand({ ...object, UploadId: item.upload, PartNumber: position + 1, ContentMD5 });
    const [start, url] = [position * partSize, await getSignedUrl(client, part, { expiresIn })];
    const size = Math.min(partSize, file.size - start);
    puts.push({ path: file.path, start, size, url, headers: { "Content-MD5": ContentMD5 } });
  }
  return puts;
}

export async function sendToS3({ stage, run, workdir, items }: Round): Promise<string> {
  const clientOf = bucketsOf(stage, run.environment);
  const seconds = secondsFor(items.map(({ file }) => file));
  const puts: (Put & Slice)[] = [];
  for (const item of items) {
    const sign = async () => putsOf(await clientOf(parseS3(urlOf(item)).Bucket), item, seconds);
    const own = (await forItem(item, sign)) ?? [];
    item.puts = own.map((put) => puts.push(put) - 1);
    // Signing never waits, and on one machine other runs share this process.
    await setImmediate();
  }
  return putScript(workdir, puts, puts);
}

async function complete(client: S3Client, item: Item): Promise<void> {
  const parts = await partsOf(client, item).catch(unless("NoSuchUpload"));
  const size = parts?.reduce((sum, { Size = 0 }) => sum + Size, 0);
  if (parts && size === item.file.size) {
    const MultipartUpload = { Parts: parts.map(({ PartNumber, ETag }) => ({ PartNumber, ETag })) };
    const upload = { ...parseS3(urlOf(item)), UploadId: item.upload, MultipartUpload };
    await client.send(new CompleteMultipartUploadCommand(upload));
  } else if (!(await isThere(client, item)))
    throw new Error(`the bucket has ${size ?? 0} of its ${item.file.size} bytes.`);
}

export async function settleS3({ stage, run, items }: Round, reply: Reply): Promise<void> {
  const clientOf = bucketsOf(stage, run.environment);
  const answers = readAnswers(reply.stdout);
  for (const item of items) {
    item.failure = item.puts?.map((put) => refusalOf(item, answers.get(put), reply)).find(Boolean);
    if (item.upload && !item.failure) {
      await forItem(item, async () => complete(await clientOf(parseS3(urlOf(item)).Bucket), item));
    }
    if (!item.failure) item.arrived = urlOf(item);
  }
}

/** S3 bills for the parts of an upload that is never completed. A bucket that is out of reach keeps them. */
export async function abortUploads({ stage, run, items }: Pick<Round, "stage" | "run" | "items">): Promise<void> {
  const clientOf = bucketsOf(stage, run.environment);
  for (const item of items.filter(({ upload, arrived }) => upload && arrived === undefined)) {
    const upload = { ...parseS3(urlOf(item)), UploadId: item.upload };
    await forItem(item, async () => (await clientOf(upload.Bucket)).send(new AbortMultipartUploadCommand(upload)));
  }
}
