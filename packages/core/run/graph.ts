import { at, type Job, type Plan } from "../plan.ts";
import { isStopped } from "./attempts.ts";
import type { Snapshot } from "./state.ts";
import { hasEnded, type Task } from "./tasks.ts";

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

const dependantsByPlan = new WeakMap<Plan, number[][]>();

export function dependantsOf(plan: Plan, index: number): number[] {
  let dependants = dependantsByPlan.get(plan);
  if (!dependants) {
    dependants = plan.jobs.map((): number[] => []);
    for (const [n, job] of plan.jobs.entries()) for (const need of upstreamOf(job)) at(dependants, need).push(n);
    dependantsByPlan.set(plan, dependants);
  }
  return at(dependants, index);
}

/** Whether a pending task runs, given how the jobs that it needs and its `each` partner have ended. */
function runs(job: Job, needs: { succeeded: boolean; spoiled: boolean }, partner: Task | undefined): boolean {
  if (job.when === "success") return needs.succeeded && (!partner || partner.state === "succeeded");
  return job.when === "always" || (needs.spoiled && partner?.state !== "succeeded");
}

/** Skips the tasks that will never run, and finds those that may run now, longest waiting first. */
export function walk({ plan, run, tasks }: Snapshot, now: number): { progress: Progress[]; ready: Ready[] } {
  const progress: Progress[] = [];
  const ready: Ready[] = [];
  for (const [index, job] of plan.jobs.entries()) {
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
    progress.push(own);
    if (due.tasks.length > 0) ready.push(due);
  }
  return { progress, ready: ready.sort((a, b) => a.since - b.since) };
}
