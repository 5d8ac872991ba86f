import { toRanges } from "../lists.ts";
import { at, jobOfTask } from "../plan.ts";
import { addChore, hasChore } from "./chores.ts";
import { lacks } from "./deliveries.ts";
import type { Snapshot } from "./state.ts";
import type { Task } from "./tasks.ts";

const pauseMillis = 60_000;
const earlyMillis = 10 * 60_000;

const hasStarted = (task: Task) => task.log !== undefined || task.state === "succeeded";

function startedOn({ plan, tasks }: Snapshot, cluster: string): number[] {
  return plan.jobs.flatMap((job) =>
    job.cluster === cluster ? tasks.where(hasStarted, job.firstTask, job.taskCount) : [],
  );
}

/**
 * Stores the outputs of a long-lived provisioned cluster as it goes, since its head may be lost and its last minutes
 * may not do for all. Returns when to look again.
 */
export function saveEarly({ plan, run, tasks }: Snapshot, cluster: string, now: number): number {
  const state = at(run.clusters, cluster);
  if (!state.fleet || state.phase !== "open" || state.failure || state.saving) return Infinity;
  if (run.simulated || hasChore(run, cluster, "store") || hasChore(run, cluster, "save")) return Infinity;
  const makers = plan.jobs.filter((job) => job.cluster === cluster && job.outputs.length > 0);
  const unsaved = makers.flatMap((job) => tasks.where((task) => lacks(task, "stored"), job.firstTask, job.taskCount));
  const oldest = unsaved.reduce((least, task) => Math.min(least, tasks.get(task).endedAt ?? now), Infinity);
  const dueAt = Math.max(oldest, state.storedAt ?? 0) + earlyMillis;
  if (now < dueAt) return dueAt;
  state.storedAt = now;
  addChore(run, cluster, { action: "store", tasks: toRanges(unsaved) });
  return Infinity;
}

/** Outputs that go with their nodes fail their job, so that the run is not reported as a success. */
function abandon(snapshot: Snapshot, cluster: string): void {
  const { plan, run, tasks } = snapshot;
  const state = at(run.clusters, cluster);
  const why = state.saving?.error ?? "The head was lost first.";
  if (state.saving?.error) state.message = `Its nodes were released with logs or outputs unsaved. ${why}`;
  for (const number of startedOn(snapshot, cluster)) {
    if (jobOfTask(plan, number).outputs.length === 0 || !lacks(tasks.get(number), "stored")) continue;
    tasks.update(number, { publishError: `Its outputs could not be saved before the nodes went. ${why}` });
  }
}

/**
 * Has a provisioned cluster's logs and outputs saved. Gives nothing once its nodes may go, and otherwise when to look
 * again. While saving fails they stay, until their deadline or until the run is cancelled.
 */
export function saveBeforeClosing(snapshot: Snapshot, cluster: string, now: number): number | undefined {
  const { run } = snapshot;
  const state = at(run.clusters, cluster);
  const { fleet, workdir, saving } = state;
  if (!fleet || !workdir || run.simulated || saving?.done) return undefined;
  if (fleet.headLost || now >= fleet.deadline || (saving && run.stop?.cause === "cancel")) {
    abandon(snapshot, cluster);
    return undefined;
  }
  const retryAt = saving?.failedAt === undefined ? now : saving.failedAt + pauseMillis;
  if (now < retryAt) return Math.min(retryAt, fleet.deadline);
  addChore(run, cluster, { action: "save", tasks: toRanges(startedOn(snapshot, cluster)) });
  return Infinity;
}
