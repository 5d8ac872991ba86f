import { randomUUID } from "node:crypto";
import { z } from "zod";
import { getOutputs } from "#core/api/outputs";
import { type FoundFile, sourceOf, type Want } from "#core/results/delivery";
import { sortMatches } from "#core/results/items";
import { resultsOf } from "#core/results/wants";
import { jobNamed } from "#core/run/logs";
import { hasEnded } from "#core/run/tasks";
import { listScript, readListing } from "#schedulers/results/listing";
import { readErrand, sendErrand } from "#services/errands";
import { putObject, scratchPrefix } from "#services/objects";
import { handOut, liveFolder } from "#services/results/outputs";
import { savedBySource } from "#services/results/saved";
import { resolveRunId } from "#services/run-lists";
import { loadRun } from "#services/runs";
import type { Stage } from "#services/stage";
import { route } from "../route.ts";

/** A list can be larger than a reply may be. */
async function listOf(stage: Stage, files: FoundFile[]) {
  const key = `${scratchPrefix}${randomUUID()}.json`;
  const unique = new Map(files.map(({ path, size, mode, sha256 }) => [path, { path, size, mode, sha256 }]));
  await putObject(stage, key, JSON.stringify([...unique.values()]));
  return handOut(stage, key);
}

async function collect(stage: Stage, ticket: string, cluster: string) {
  const answer = await readErrand(stage, ticket, z.object({}), `Cannot list the outputs on ${cluster}`);
  if (!answer) return { ticket };
  const all: Want = { dir: ".", pattern: "", target: { kind: "saved" }, tasks: [], optional: true };
  const matches = readListing(answer.stdout).map((match) => ({ ...match, want: 0 }));
  const files = sortMatches([all], matches).items.map(({ file }) => file);
  return { list: await listOf(stage, files), problem: all.failure?.message };
}

export const handler = route(getOutputs, async ({ id, cluster, job, ticket, environment }, stage) => {
  if (ticket) return collect(stage, ticket, cluster);
  const snapshot = await loadRun(stage, await resolveRunId(stage, id));
  const { plan, run, tasks } = snapshot;
  const jobs = (job === undefined ? plan.jobs : [jobNamed(plan, job)]).filter((one) => one.cluster === cluster);
  const ended = jobs.flatMap((one) =>
    tasks.where((task) => hasEnded(task) && !!task.log, one.firstTask, one.taskCount),
  );
  const wants = resultsOf(plan, ended);
  if (wants.length === 0) return { list: await listOf(stage, []) };
  const live = liveFolder(snapshot, cluster);
  if (live) {
    const errand = { site: live.site, script: listScript(live.workdir, wants), environment, timeoutSeconds: 12 * 3600 };
    return sendErrand(stage, run, errand, {});
  }
  const saved = await savedBySource(stage, run.id, cluster);
  const files = wants.flatMap((want) => saved.get(sourceOf(want)) ?? []);
  const { saving, fleet } = run.clusters[cluster] ?? {};
  const problem = fleet && !saving?.done ? `The nodes of ${cluster} went before all outputs were saved.` : undefined;
  return { list: await listOf(stage, files), problem };
});
