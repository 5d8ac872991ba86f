import type { ManifestEntry } from "#core/api/manifest";
import { at, sweepValues } from "#core/plan";
import { type Delivery, isFolder, isLog } from "#core/results/delivery";
import { jobOfWant } from "#core/results/wants";
import type { Snapshot } from "#core/run/state";
import { putObject } from "../objects.ts";
import { pack } from "../packing.ts";
import type { Stage } from "../stage.ts";
import { readRecords, recordKey } from "./records.ts";

const prefixOf = (runId: string) => `runs/${runId}/manifest/`;

/** Adds what a delivery has published or saved to the run's manifest, and gives those entries. */
export async function extendManifest(stage: Stage, { plan, run }: Snapshot, chore: number, delivery: Delivery) {
  const now = new Date().toISOString();
  const entries = delivery.items.flatMap(({ file, target, wants, arrived }): ManifestEntry[] => {
    if (arrived === undefined || target.kind === "cluster" || isLog(file.path) || isFolder(file)) return [];
    const own = wants.map((want) => at(delivery.wants, want));
    const want = own.find(({ tasks }) => tasks.length === 1) ?? at(own, 0);
    const job = jobOfWant(plan, want);
    const task = want.tasks.length === 1 ? at(want.tasks, 0) - job.firstTask : undefined;
    const inputs = { ...plan.inputs, ...(task !== undefined && sweepValues(plan, job, task)) };
    const { path, size, sha256 } = file;
    const to = arrived || undefined;
    return [{ path, size, sha256, cluster: job.cluster, job: job.name, task, inputs, to, at: now }];
  });
  if (entries.length > 0) await putObject(stage, recordKey(prefixOf(run.id), run, chore), pack(entries));
  return entries;
}

/** Where a file went to the same place again, only the newest entry counts. */
export async function readManifest(stage: Stage, runId: string): Promise<ManifestEntry[]> {
  const entries = (await readRecords<ManifestEntry[]>(stage, prefixOf(runId))).flat();
  return [...new Map(entries.map((entry) => [[entry.cluster, entry.path, entry.to].join("\0"), entry])).values()];
}
