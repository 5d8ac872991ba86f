import { randomBytes } from "node:crypto";
import { GetObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { type FoundFile, partBytes, type SavedFile, totalBytes } from "#core/results/delivery";
import { putScript, receiveScript, type Slice } from "#schedulers/results/moving";
import { sh } from "#schedulers/shell-text";
import { signedGet, signedPut } from "../objects.ts";
import type { Stage } from "../stage.ts";

/** `end` is the first byte that is left out. */
export interface Range {
  key: string;
  start: number;
  end: number;
}

/** How long a command may take to move these files, and so how long its URLs live: an hour, and a second a megabyte. */
export function secondsFor(files: { size: number }[]): number {
  return Math.min(12 * 3600, 3600 + Math.ceil(totalBytes(files) / 1e6));
}

export const newParcel = (prefix: string) => `${prefix}${randomBytes(9).toString("hex")}`;

/** The objects that hold a file's bytes, or some of them. */
export function savedRanges(file: Pick<SavedFile, "parcel" | "offset" | "size">, start = 0, end = file.size): Range[] {
  const ranges: Range[] = [];
  for (let from = file.offset + start, to = file.offset + Math.min(end, file.size); from < to; ) {
    const number = Math.floor(from / partBytes);
    const base = number * partBytes;
    ranges.push({ key: `${file.parcel}-${number}`, start: from - base, end: Math.min(to - base, partBytes) });
    from = base + partBytes;
  }
  return ranges;
}

export const rangeHeader = ({ start, end }: Range) => `bytes=${start}-${end - 1}`;

/** The ranges of several files, with neighbours joined, so that small files come many to a request. */
export function joinedRanges(files: SavedFile[]): Range[] {
  const joined: Range[] = [];
  for (const range of files.flatMap((file) => savedRanges(file))) {
    const last = joined.at(-1);
    if (last?.key === range.key && last.end === range.start) last.end = range.end;
    else joined.push(range);
  }
  return joined;
}

export async function* readSaved(stage: Stage, file: SavedFile, start = 0, end = file.size): AsyncGenerator<Buffer> {
  for (const range of savedRanges(file, start, end)) {
    const get = new GetObjectCommand({ Bucket: stage.settings.bucket, Key: range.key, Range: rangeHeader(range) });
    yield* (await stage.client(S3Client).send(get)).Body as AsyncIterable<Buffer>;
  }
}

/** The objects of a parcel that holds these slices. */
export const objectsOf = (parcel: string, slices: { size: number }[]) =>
  savedRanges({ parcel, offset: 0, size: totalBytes(slices) });

/** Lines for the instance that fill a parcel from a run's folder. */
export async function packScript(stage: Stage, workdir: string, parcel: string, slices: Slice[]): Promise<string> {
  const seconds = secondsFor(slices);
  const puts = objectsOf(parcel, slices).map(async ({ key, end }) => ({
    url: await signedPut(stage, key, seconds),
    size: end,
  }));
  return putScript(workdir, slices, await Promise.all(puts), "own");
}

/** A command for the instance that pipes what `downloads` print into files. `folder` is shell text. */
export function downloadScript(downloads: string[], folder: string, tag: string, files: FoundFile[]): string {
  const source = [":", ...downloads.map((download) => `${download} </dev/null || exit`)].join("\n");
  return `(set -o pipefail; (\n${source}\n) | ${receiveScript(folder, tag, files)})`;
}

/** A command for the instance that puts saved files in a folder. */
export async function unpackScript(stage: Stage, folder: string, files: SavedFile[]): Promise<string> {
  const seconds = secondsFor(files);
  const downloads = joinedRanges(files).map(
    async (range) => sh`transfer ${await signedGet(stage, range.key, seconds)} -H ${`Range: ${rangeHeader(range)}`}`,
  );
  return downloadScript(await Promise.all(downloads), folder, "brought", files);
}
