import { type Job, jobOfTask, type Reason, type Resources } from "../plan.ts";
import type { Run, Snapshot } from "./state.ts";
import type { Task } from "./tasks.ts";

export interface Failure {
  reason: Reason;
  exitCode?: number;
  message?: string;
}

/** Retried without spending the user's attempts, but not for ever: the task itself may be what kills its node. */
const platformFaults: Reason[] = ["node-failure", "preempted", "lost"];
const mostFaults = 3;
const retriable: Reason[] = [...platformFaults, "exit", "timeout", "out-of-memory", "missing-output", "setup"];

export function isStopped({ stop }: Run, job: Job): boolean {
  return stop !== undefined && (stop.cause !== "failure" || job.when === "success");
}

export function resourcesOf({ resources }: Job, { memoryMiB, timeSeconds }: Task): Resources {
  return { ...resources, ...(memoryMiB && { memoryMiB }), ...(timeSeconds && { timeSeconds }) };
}

/** A task as it is before an attempt: only what carries over from earlier ones. */
function waiting({ attempt, spent, faults, after, memoryMiB, timeSeconds, log }: Task): Task {
  return { state: "pending", attempt, spent, faults, after, memoryMiB, timeSeconds, log };
}

function doubled(limit: number | undefined, ceiling: number | undefined): number | undefined {
  return ceiling && Math.max(limit ?? 0, Math.min(ceiling, limit ? limit * 2 : ceiling));
}

function nextAttempt(job: Job, task: Task, reason: Reason): Task | undefined {
  const { attempts, on = retriable, ...ceilings } = job.retry ?? { attempts: 1 };
  const { spent = 0, faults = 0 } = task;
  const next = { ...waiting(task), attempt: task.attempt + 1, after: reason };
  // `retry: 1` is how a job that must not run twice says so.
  if (platformFaults.includes(reason) && faults < mostFaults && job.retry?.attempts !== 1) {
    return { ...next, faults: faults + 1 };
  }
  if (spent + 1 >= attempts || !retriable.includes(reason) || !on.includes(reason)) return undefined;
  const limits = resourcesOf(job, task);
  if (reason === "out-of-memory") next.memoryMiB = doubled(limits.memoryMiB, ceilings.memoryMiB);
  if (reason === "timeout") next.timeSeconds = doubled(limits.timeSeconds, ceilings.timeSeconds);
  return { ...next, spent: spent + 1 };
}

/** Ends a task's attempt, and makes it pending again if the retry policy says so. */
export function failAttempt({ plan, run, tasks }: Snapshot, number: number, failure: Failure, now: number): void {
  const job = jobOfTask(plan, number);
  const task = tasks.get(number);
  const { reason, exitCode, message } = failure;
  const retry = isStopped(run, job) ? undefined : nextAttempt(job, task, reason);
  const state = reason === "cancelled" ? "cancelled" : "failed";
  tasks.set(number, retry ?? { ...task, state, reason, exitCode, message: message?.slice(0, 1000), endedAt: now });
}

/** Takes back a task that is known not to have started, and never will from its batch. Its attempt is not used up. */
export function takeBack({ tasks }: Snapshot, number: number): void {
  tasks.set(number, waiting(tasks.get(number)));
}
