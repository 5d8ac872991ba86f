import { at, type Cluster, jobOfTask } from "../plan.ts";
import { failAttempt } from "./attempts.ts";
import { withdraw } from "./batches.ts";
import { addChore, hasChore } from "./chores.ts";
import { startCleanup } from "./cleanup.ts";
import { startDeliveries, supplied } from "./deliveries.ts";
import { dispatch } from "./dispatch.ts";
import { type Progress, type Ready, walk } from "./graph.ts";
import { saveBeforeClosing, saveEarly } from "./saving.ts";
import { numbered, type Run, type Snapshot } from "./state.ts";
import type { Task } from "./tasks.ts";

const hasFailed = (task: Task) =>
  task.state === "failed" || task.state === "cancelled" || task.publishError !== undefined;

function stopOnFailure({ plan, run, tasks }: Snapshot): void {
  if (plan.onFailure !== "cancel" || run.stop) return;
  const [failed] = tasks.where(hasFailed);
  if (failed === undefined) return;
  run.stop = { cause: "failure", message: `Stopped because ${jobOfTask(plan, failed).name} failed.` };
}

/** Withdraws the batches of a run that is stopping, and forgets arrays that have no task left. */
function tidyBatches({ run, tasks }: Snapshot): void {
  const live = tasks.byBatch();
  for (const { batches, failure } of Object.values(run.clusters)) {
    for (const [number, batch] of numbered(batches)) {
      if (batch.kind === "array" && !batch.withdrawn && !live.has(number)) delete batches[number];
      else if (run.stop && !(run.stop.cause === "failure" && batch.spared)) withdraw(batch, "cancelled");
      else if (failure && batch.kind === "allocation") withdraw(batch, "pending");
    }
  }
}

function open(run: Run, cluster: string): void {
  const state = at(run.clusters, cluster);
  if (state.phase !== "unused") return;
  state.phase = "opening";
  addChore(run, cluster, { action: "open" });
}

/** Opens a cluster when its first task is ready, and gives it work. Returns when to look again. */
function feed(snapshot: Snapshot, cluster: Cluster, ready: Ready[], progress: Progress[], now: number): number {
  const { run, tasks } = snapshot;
  const state = at(run.clusters, cluster.name);
  const numbers = () => ready.flatMap((entry) => entry.tasks);
  if (state.failure) {
    for (const number of numbers()) failAttempt(snapshot, number, state.failure, now);
  } else if (state.phase === "unused" && ready.length > 0) {
    open(run, cluster.name);
  } else if (state.phase === "open" && run.simulated) {
    for (const number of numbers()) {
      tasks.update(number, { state: "succeeded", exitCode: 0, queuedAt: now, startedAt: now, endedAt: now });
    }
  } else if (state.phase === "open") {
    return dispatch(
      snapshot,
      cluster,
      ready.map((entry) => supplied(snapshot, entry)),
      progress,
      now,
    );
  }
  return Infinity;
}

/** Closes a cluster once its last task has ended and its last outputs have left. May say when to look again. */
function closeIfDone(snapshot: Snapshot, { name }: Cluster, progress: Progress[], now: number): number | undefined {
  const { plan, run } = snapshot;
  const state = at(run.clusters, name);
  if (state.phase !== "open" && state.phase !== "opening") return;
  if (!state.failure && plan.jobs.findLast((job, n) => job.cluster === name && at(progress, n).open > 0)) return;
  // Nobody waits for a boot or a bootstrap any more, and closing ends it. A launch must finish, or it would be missed.
  if (Object.values(state.nodes).every((node) => node.state !== "starting" || !node.launch || node.instanceId)) {
    for (const [number, { cluster, action }] of numbered(run.chores)) {
      if (cluster === name && (action === "open" || action === "grow")) delete run.chores[number];
    }
  }
  if (hasChore(run, name) || Object.keys(state.batches).length > 0) return;
  const keptUntil = saveBeforeClosing(snapshot, name, now);
  if (keptUntil !== undefined) return keptUntil;
  state.phase = "closing";
  addChore(run, name, { action: "close" });
}

function endIfDone(snapshot: Snapshot, progress: Progress[], now: number): void {
  const { run, tasks } = snapshot;
  if (progress.findLast(({ open }) => open > 0)) return;
  if (Object.values(run.clusters).some(({ phase }) => phase !== "unused" && phase !== "closed")) return;
  const hasSucceeded = !run.stop && tasks.where(hasFailed).length === 0;
  if (hasSucceeded && startCleanup(snapshot)) return;
  if (run.stop?.cause === "cancel") run.state = "cancelled";
  else run.state = hasSucceeded ? "succeeded" : "failed";
  run.endedAt = now;
}

/**
 * Decides all that a run does next, and writes it into the snapshot as intent: new batches, withdrawals and chores.
 * Returns when it wants to decide again if nothing has changed by then.
 */
export function advance(snapshot: Snapshot, now: number): number {
  const { plan, run, tasks } = snapshot;
  if (run.state !== "running") return Infinity;
  const clusters = Object.values(plan.clusters);
  stopOnFailure(snapshot);
  tidyBatches(snapshot);
  const { progress, ready } = walk(snapshot, now);
  const wakeAt = Math.min(
    ...clusters.map((cluster) => {
      const own = ready.filter(({ job }) => job.cluster === cluster.name);
      return feed(snapshot, cluster, own, progress, now);
    }),
  );
  // A task that ended without reaching a cluster, refused or simulated, may decide others.
  if (ready.some((entry) => entry.tasks.some((number) => tasks.get(number).endedAt !== undefined))) return now;

  const awaited = run.simulated ? [] : startDeliveries(snapshot, progress, now);
  for (const cluster of awaited) open(run, cluster);
  const idle = clusters.filter(({ name }) => !awaited.includes(name));
  const keptUntil = idle.map((cluster) => closeIfDone(snapshot, cluster, progress, now) ?? Infinity);
  endIfDone(snapshot, progress, now);
  return Math.min(wakeAt, ...keptUntil, ...clusters.map(({ name }) => saveEarly(snapshot, name, now)));
}
