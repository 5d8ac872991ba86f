import { posix } from "node:path";
import type { ClusterView, JobView, RunSummary, RunView, TaskView } from "../api/views.ts";
import { at, fill, type Job, jobOfTask, sweepValues } from "../plan.ts";
import { awaitsPublish } from "./deliveries.ts";
import { explain } from "./explain.ts";
import { readiness } from "./readiness.ts";
import type { Snapshot } from "./state.ts";
import { hasEnded, type Task } from "./tasks.ts";

const iso = (ms: number) => new Date(ms).toISOString();
const isoIfAny = (ms?: number) => (ms === undefined || !Number.isFinite(ms) ? undefined : iso(ms));

/** An attempt counts once it has been handed to a cluster. */
const attemptsOf = (task: Task) => task.attempt - (task.queuedAt === undefined ? 1 : 0);

export function runSummary({ plan, run, tasks }: Snapshot): RunSummary {
  return {
    id: run.id,
    name: plan.name,
    state: run.state,
    stopping: run.state === "running" && run.stop !== undefined,
    simulated: run.simulated,
    startedBy: run.startedBy,
    createdAt: iso(run.createdAt),
    endedAt: isoIfAny(run.endedAt),
    tasks: tasks.tally(),
  };
}

function jobState({ run }: Snapshot, job: Job, all: Task[], counts: JobView["tasks"]): JobView["state"] {
  if (counts.running) return "running";
  if (counts.queued || counts.pending)
    return counts.succeeded || counts.failed ? "running" : counts.queued ? "queued" : "pending";
  if (counts.failed || all.some((task) => task.publishError !== undefined)) return "failed";
  if (counts.cancelled) return "cancelled";
  if (counts.skipped && (job.when === "success" || !counts.succeeded)) return "skipped";
  return !run.simulated && all.some((task) => awaitsPublish(job, task)) ? "publishing" : "succeeded";
}

export function jobView(snapshot: Snapshot, job: Job, readyAt = readiness(snapshot)): JobView {
  const { plan, run, tasks } = snapshot;
  const all = Array.from({ length: job.taskCount }, (_, index) => tasks.get(job.firstTask + index));
  const counts = tasks.tally(job.firstTask, job.taskCount);
  const state = jobState(snapshot, job, all, counts);
  const earliest = (times: (number | undefined)[]) =>
    times.reduce<number>((a, b = Infinity) => Math.min(a, b), Infinity);

  // The times of a job that a resume redoes in part are those of that part, or they would span the pause.
  const redone = all.flatMap(({ endedAt = Infinity }, index) => (endedAt < (run.resumed?.at ?? 0) ? [] : index));
  const timed = redone.length > 0 ? redone : [...all.keys()];

  const tail = run.tails[job.name];
  const hasTail = tail !== undefined && tasks.get(tail.task).state === "failed";
  const failed = hasTail
    ? tail.task - job.firstTask
    : [
        (t: Task) => t.state === "failed",
        (t: Task) => t.publishError !== undefined,
        (t: Task) => t.reason !== undefined,
      ]
        .map((test) => all.findIndex(test))
        .find((index) => index >= 0);
  // One task speaks for the job: a failed one, else the one that is furthest along without having ended.
  const waiting = ["queued", "pending", "skipped"].map((s) => all.findIndex((task) => task.state === s));
  const speaker = failed ?? (counts.running ? undefined : waiting.find((index) => index >= 0));
  const task = all[speaker ?? 0];

  return {
    state,
    cluster: job.cluster,
    needs: job.needs.map((need) => at(plan.jobs, need).name),
    each: job.each === undefined ? undefined : at(plan.jobs, job.each).name,
    reason: task?.publishError === undefined ? task?.reason : "publish",
    exitCode: task && hasEnded(task) && (failed !== undefined || all.every(hasEnded)) ? task.exitCode : undefined,
    message: task && speaker !== undefined ? explain(snapshot, job, task) : undefined,
    attempts: all.reduce((most, one) => Math.max(most, attemptsOf(one)), 0),
    tasks: counts,
    failedTask: failed,
    logTail: hasTail ? tail.text : undefined,
    published: run.published?.[job.name],
    readyAt: isoIfAny(earliest(timed.map((index) => readyAt(job, index)))),
    queuedAt: isoIfAny(earliest(timed.map((index) => at(all, index).queuedAt))),
    startedAt: isoIfAny(earliest(timed.map((index) => at(all, index).startedAt))),
    endedAt: all.every(hasEnded) ? isoIfAny(-earliest(all.map(({ endedAt }) => endedAt && -endedAt))) : undefined,
  };
}

function clusterView({ plan, run }: Snapshot, name: string): ClusterView {
  const { scheduler, provision } = at(plan.clusters, name);
  const { phase, workdir, removal, address, unreachable, failure, message, nodes } = at(run.clusters, name);
  return {
    scheduler,
    state: phase,
    provisioned: provision !== undefined,
    workdir,
    removed: removal === "done" || undefined,
    address,
    unreachableSince: isoIfAny(unreachable?.since),
    message: unreachable?.message ?? message ?? failure?.message,
    nodes: Object.entries(nodes).map(([name, { type, startedAt, endedAt }]) => ({
      name,
      type,
      startedAt: iso(startedAt),
      endedAt: isoIfAny(endedAt),
    })),
  };
}

export function runView(snapshot: Snapshot): RunView {
  const { plan, run } = snapshot;
  const readyAt = readiness(snapshot);
  return {
    ...runSummary(snapshot),
    version: run.version,
    resumedAt: isoIfAny(run.resumed?.at),
    message: run.stop?.message,
    inputs: plan.inputs,
    clusters: Object.fromEntries(Object.keys(plan.clusters).map((name) => [name, clusterView(snapshot, name)])),
    jobs: Object.fromEntries(plan.jobs.map((job) => [job.name, jobView(snapshot, job, readyAt)])),
  };
}

/** The tasks numbered from `from` up to, but without, `to`. */
export function taskViews(snapshot: Snapshot, from: number, to: number): TaskView[] {
  const { plan, tasks } = snapshot;
  const readyAt = readiness(snapshot);
  return Array.from({ length: Math.max(0, Math.min(to, tasks.count) - from) }, (_, n) => {
    const job = jobOfTask(plan, from + n);
    const task = tasks.get(from + n);
    const index = from + n - job.firstTask;
    const inFolder = (path: string) => posix.join(fill(job.dir ?? "", plan, job, index), path);
    return {
      job: job.name,
      index,
      state: task.state,
      values: sweepValues(plan, job, index),
      reason: task.publishError === undefined ? task.reason : "publish",
      exitCode: hasEnded(task) ? task.exitCode : undefined,
      message: task.reason || task.publishError ? explain(snapshot, job, task) : undefined,
      attempts: attemptsOf(task),
      node: task.node,
      outputs: job.outputs.length > 0 ? job.outputs.map((path) => inFolder(fill(path, plan, job, index))) : undefined,
      readyAt: isoIfAny(readyAt(job, index)),
      queuedAt: isoIfAny(task.queuedAt),
      startedAt: isoIfAny(task.startedAt),
      endedAt: isoIfAny(task.endedAt),
    };
  });
}
