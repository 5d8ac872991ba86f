import { basename } from "node:path";
import { unless } from "#services/errors";
import { scratchPrefix } from "#services/objects";
import { liveRuns } from "#services/run-lists";
import { loadRun } from "#services/runs";
import { listSchedules } from "#services/schedules";
import { removeEnvironment, settledEnvironments } from "./environments.ts";
import type { Stack } from "./stack.ts";

const scratchLifeMillis = 24 * 60 * 60_000;

/** Whether anything would be left unattended if the stack ended. */
export async function hasWork(stack: Stack): Promise<boolean> {
  return (
    stack.executions().length > 0 || stack.hasNodes() || stack.hasEvents() || (await liveRuns(stack.stage)).length > 0
  );
}

/** Removes what a lifecycle rule would on AWS, and the saved environments that nothing uses. */
export async function sweep({ bucket, stage }: Stack, home: string): Promise<void> {
  for (const key of bucket.keys(scratchPrefix)) {
    if (Date.now() - Number(bucket.describe(key)?.modified) > scratchLifeMillis) bucket.remove(key);
  }
  const unused = new Set(settledEnvironments(home));
  if (unused.size === 0) return;
  for (const { runId } of await liveRuns(stage)) {
    const snapshot = await loadRun(stage, runId).catch(unless("NotFoundError"));
    unused.delete(basename(snapshot?.run.environment ?? ""));
  }
  for (const { environment = "" } of await listSchedules(stage)) unused.delete(basename(environment));
  for (const id of unused) removeEnvironment(home, id);
}
