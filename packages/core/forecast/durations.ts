import type { TaskView } from "../api/views.ts";
import { at, type Job, jobOfTask, type Plan } from "../plan.ts";

export interface Duration {
  source: "last run" | "time limit" | "assumed";
  /** The mean of the job's tasks. */
  millis: number;
  /** By index, where the last run knows it. */
  byTask: Map<number, number>;
}

const assumedMillis = 60_000;
/** In a larger sweep the differences even out, and following each would take long. */
const mostTimedSingly = 100;

function durationOf({ resources, taskCount }: Job, byTask = new Map<number, number>()): Duration {
  if (byTask.size > 0) {
    const millis = [...byTask.values()].reduce((sum, each) => sum + each) / byTask.size;
    return { source: "last run", millis, byTask: taskCount <= mostTimedSingly ? byTask : new Map() };
  }
  if (resources.timeSeconds) return { source: "time limit", millis: resources.timeSeconds * 1000, byTask };
  return { source: "assumed", millis: assumedMillis, byTask };
}

/** How long each job's tasks take, by job name: as they did in the last run, or else their time limit. */
export function durationsOf(plan: Plan, lastRun: TaskView[]): Record<string, Duration> {
  const measured = new Map<string, Map<number, number>>();
  for (const { job, index, state, startedAt, endedAt } of lastRun) {
    if (state !== "succeeded" || !startedAt || !endedAt) continue;
    measured.set(job, (measured.get(job) ?? new Map()).set(index, Date.parse(endedAt) - Date.parse(startedAt)));
  }
  return Object.fromEntries(plan.jobs.map((job) => [job.name, durationOf(job, measured.get(job.name))]));
}

export function millisOfTask(plan: Plan, durations: Record<string, Duration>, task: number): number {
  const job = jobOfTask(plan, task);
  const { byTask, millis } = at(durations, job.name);
  return Math.max(0, Math.round(byTask.get(task - job.firstTask) ?? millis));
}
