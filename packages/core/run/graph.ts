import { at, type Job, jobIndexOfTask, type Plan, perPlan } from "../plan.ts";
import { isStopped } from "./attempts.ts";
import type { Snapshot } from "./state.ts";
import { hasEnded, type Task, type Tasks } from "./tasks.ts";

/** How far one job has come. */
export interface Progress {
  /** Tasks that have not ended, and those of them that are pending. */
  open: number;
  pending: number;
  succeeded: boolean;
  /** It failed, was cancelled, or was skipped because something upstream was. */
  spoiled: boolean;
  endedAt: number;
  /** How many of its `needs` have not succeeded. */
  unmet: number;
}

export interface Ready {
  job: Job;
  index: number;
  tasks: number[];
  /** When its needs ended. */
  since: number;
}

export const upstreamOf = (job: Job) => (job.each === undefined ? job.needs : [...job.needs, job.each]);

const dependants = perPlan(({ jobs }) => {
  const lists = jobs.map((): number[] => []);
  for (const [n, job] of jobs.entries()) for (const need of upstreamOf(job)) at(lists, need).push(n);
  return lists;
});

export const dependantsOf = (plan: Plan, index: number) => at(dependants(plan), index);

/** Whether a pending task runs, given how the jobs that it needs and its `each` partner have ended. */
function runs(job: Job, needs: { succeeded: boolean; spoiled: boolean }, partner: Task | undefined): boolean {
  if (job.when === "success") return needs.succeeded && (!partner || partner.state === "succeeded");
  return job.when === "always" || (needs.spoiled && partner?.state !== "succeeded");
}

function visit({ plan, run, tasks }: Snapshot, index: number, progress: Progress[], now: number) {
  const job = at(plan.jobs, index);
  const needs = { ended: true, succeeded: true, spoiled: job.each !== undefined && at(progress, job.each).spoiled };
  const own: Progress = { open: 0, pending: 0, succeeded: true, spoiled: false, endedAt: 0, unmet: 0 };
  const due: Ready = { job, index, tasks: [], since: 0 };
  for (const need of job.needs) {
    const { open, succeeded, spoiled, endedAt } = at(progress, need);
    needs.ended &&= open === 0;
    needs.succeeded &&= succeeded;
    needs.spoiled ||= spoiled;
    if (!succeeded) own.unmet++;
    due.since = Math.max(due.since, endedAt);
  }
  const partners = job.each === undefined ? undefined : at(plan.jobs, job.each).firstTask - job.firstTask;

  for (let number = job.firstTask; number < job.firstTask + job.taskCount; number++) {
    if (tasks.get(number).state === "pending") {
      const partner = partners === undefined ? undefined : tasks.get(number + partners);
      if (isStopped(run, job)) {
        const skipped = run.stop?.cause === "failure" && needs.spoiled;
        tasks.update(number, { state: skipped ? "skipped" : "cancelled", endedAt: now });
      } else if (needs.ended && (!partner || hasEnded(partner))) {
        if (runs(job, needs, partner)) due.tasks.push(number);
        else tasks.update(number, { state: "skipped", endedAt: now });
      }
    }
    const task = tasks.get(number);
    if (!hasEnded(task)) own.open++;
    if (task.state === "pending") own.pending++;
    own.succeeded &&= task.state === "succeeded";
    own.spoiled ||=
      task.state === "failed" || task.state === "cancelled" || (task.state === "skipped" && needs.spoiled);
    own.endedAt = Math.max(own.endedAt, task.endedAt ?? 0);
  }
  return { own, due };
}

const lastWalks = new WeakMap<Tasks, { stop?: string; progress: Progress[]; ready: Map<number, Ready> }>();

/**
 * Skips the tasks that will never run, and finds those that may run now, longest waiting first. A simulation walks
 * the same tasks many times, so a later walk visits only the jobs that a change can have reached.
 */
export function walk(snapshot: Snapshot, now: number): { progress: Progress[]; ready: Ready[] } {
  const { plan, run, tasks } = snapshot;
  const last = lastWalks.get(tasks);
  const { progress = [], ready = new Map<number, Ready>() } = last ?? {};
  const stale = new Uint8Array(plan.jobs.length).fill(last && last.stop === run.stop?.cause ? 0 : 1);
  for (const task of tasks.touched) stale[jobIndexOfTask(plan, task)] = 1;

  for (let index = stale.indexOf(1); index >= 0; index = stale.indexOf(1, index + 1)) {
    const { own, due } = visit(snapshot, index, progress, now);
    const before = progress[index];
    const isNews = own.open === 0 || own.open !== before?.open || own.spoiled !== before.spoiled;
    if (isNews) for (const next of dependantsOf(plan, index)) stale[next] = 1;
    progress[index] = own;
    if (due.tasks.length > 0) ready.set(index, due);
    else ready.delete(index);
  }
  tasks.touched.clear();
  lastWalks.set(tasks, { stop: run.stop?.cause, progress, ready });
  return { progress, ready: [...ready.values()].sort((a, b) => a.since - b.since || a.index - b.index) };
}
