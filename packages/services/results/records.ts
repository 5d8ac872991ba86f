import pMap from "p-map";
import type { Run } from "#core/run/state";
import { getObject, listObjects } from "../objects.ts";
import { unpack } from "../packing.ts";
import type { Stage } from "../stage.ts";

/** Each delivery leaves its own record, so none is written twice. They list in the order of their chores. */
export function recordKey(prefix: string, run: Run, chore: number): string {
  return `${prefix}${String(run.generation).padStart(6, "0")}-${String(chore).padStart(9, "0")}.json.gz`;
}

/** Oldest first. */
export async function readRecords<Record>(stage: Stage, prefix: string): Promise<Record[]> {
  const read = async ({ key }: { key: string }) => unpack<Record>(await getObject(stage, key));
  return pMap(await listObjects(stage, prefix), read, { concurrency: 16 });
}
