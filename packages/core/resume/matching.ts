import { type Job, type Plan, sweepValues } from "../plan.ts";

/** A task is identified by its values, which no two share, or by its index where there are none. */
function identities(plan: Plan, job: Job): string[] {
  const names = Object.keys(sweepValues(plan, job, 0)).sort();
  return Array.from({ length: job.taskCount }, (_, index) => {
    const values = sweepValues(plan, job, index);
    return names.map((name) => `${name}=${values[name]}\0`).join("") || String(index);
  });
}

/** For each task of a job, the number that it had in the old plan, if it was there. */
export function matchTasks(old: Plan, before: Job | undefined, plan: Plan, job: Job): (number | undefined)[] {
  if (before === job) return Array.from({ length: job.taskCount }, (_, index) => job.firstTask + index);
  const numbers = new Map(before && identities(old, before).map((key, index) => [key, before.firstTask + index]));
  return identities(plan, job).map((key) => numbers.get(key));
}
