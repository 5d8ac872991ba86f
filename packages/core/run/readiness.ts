import { at, type Job } from "../plan.ts";
import type { Snapshot } from "./state.ts";

/**
 * Gives the time since which a task has waited only for a place to run. That may be before it was queued, while its
 * cluster was provisioned, or after, since a chain's later steps are handed to a node ahead of their turn.
 */
export function readiness({ plan, run, tasks }: Snapshot) {
  const endOf = (task: number) => tasks.get(task).endedAt ?? Infinity;
  const [jobEnds, needEnds] = [new Map<number, number>(), new Map<Job, number>()];

  function jobEnd(index: number): number {
    const { firstTask, taskCount } = at(plan.jobs, index);
    let end = jobEnds.get(index);
    if (end !== undefined) return end;
    end = 0;
    for (let task = firstTask; task < firstTask + taskCount; task++) end = Math.max(end, endOf(task));
    jobEnds.set(index, end);
    return end;
  }

  return (job: Job, index: number): number | undefined => {
    const { state, queuedAt, startedAt = Infinity, endedAt = Infinity } = tasks.get(job.firstTask + index);
    if (state === "skipped") return undefined;
    const needsEnd = needEnds.get(job) ?? job.needs.reduce((end, need) => Math.max(end, jobEnd(need)), 0);
    needEnds.set(job, needsEnd);
    const partnerEnd = job.each === undefined ? 0 : endOf(at(plan.jobs, job.each).firstTask + index);
    const began = run.resumed?.at ?? run.createdAt;
    const ready = Math.min(Math.max(endedAt < began ? (queuedAt ?? endedAt) : began, needsEnd, partnerEnd), startedAt);
    return ready < endedAt || ready === startedAt ? ready : undefined;
  };
}
