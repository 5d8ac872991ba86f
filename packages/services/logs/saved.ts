import { buffer } from "node:stream/consumers";
import type { LogPiece, LogRequest } from "#core/api/logs";
import { signedGet } from "../objects.ts";
import { rangeHeader, readSaved, savedRanges } from "../results/parcels.ts";
import { savedFiles } from "../results/saved.ts";
import type { Stage } from "../stage.ts";

/** A piece of a log that left a provisioned cluster before its nodes went. Gives nothing if it was empty, or not saved. */
export async function savedPiece(
  stage: Stage,
  { runId, cluster, file }: { runId: string; cluster: string; file: string },
  { offset, tail }: LogRequest,
): Promise<Pick<LogPiece, "size" | "next" | "url" | "range" | "text"> | undefined> {
  const saved = (await savedFiles(stage, runId, cluster)).get(file);
  if (!saved) return undefined;
  const { size } = saved;
  if (tail) return { size, next: size, text: `${await buffer(readSaved(stage, saved, Math.max(0, size - tail)))}` };
  const [range] = savedRanges(saved, offset);
  if (!range) return { size, next: size };
  return {
    size,
    next: offset + range.end - range.start,
    url: await signedGet(stage, range.key),
    range: rangeHeader(range),
  };
}
