import { at, type Job, type Reason } from "../plan.ts";
import { hasChore } from "./chores.ts";
import { upstreamOf } from "./graph.ts";
import type { Snapshot } from "./state.ts";
import { hasEnded, type Task } from "./tasks.ts";

const sentences: Partial<Record<Reason, string>> = {
  timeout: "It reached its time limit.",
  "out-of-memory": "It ran out of memory.",
  "node-failure": "Its node failed.",
  preempted: "It was preempted.",
};

/** What bash means by an exit code. These often come with nothing in the log. */
const exitHints: Record<number, string> = {
  126: "a file could not be executed",
  127: "a command was not found",
  132: "SIGILL: was the program built for another CPU?",
  134: "SIGABRT: the program aborted",
  137: "SIGKILL: did it run out of memory?",
  139: "SIGSEGV: a segmentation fault",
  141: "SIGPIPE: a reader such as head closed a pipe early",
};

function exitSentence({ exitCode }: Task): string {
  const hint = exitCode && exitHints[exitCode];
  return `It exited with code ${exitCode ?? "unknown"}${hint ? ` (${hint})` : ""}.`;
}

function named(jobs: Job[]): string {
  const names = jobs.slice(0, 3).map(({ name }) => name);
  return jobs.length > names.length ? `${names.join(", ")} and ${jobs.length - names.length} more` : names.join(", ");
}

function whyWaiting({ plan, run }: Snapshot, job: Job, unfinished: Job[]): string | undefined {
  const { phase, pressure, batches } = at(run.clusters, job.cluster);
  const { scheduler, provision, maxQueued } = at(plan.clusters, job.cluster);
  const allocation = Object.values(batches).find((batch) => batch.kind === "allocation" && batch.waits);
  if (unfinished.length > 0) return `Waiting for ${named(unfinished)}.`;
  if (phase !== "open") return `Waiting for ${job.cluster} to be ${provision ? "provisioned" : "prepared"}.`;
  if (hasChore(run, job.cluster, "bring")) return "Waiting for outputs from another cluster.";
  if (pressure) return `The scheduler takes no more for now: ${pressure.message}`;
  if (allocation?.kind === "allocation") return `Waiting for an allocation: ${allocation.waits}`;
  if (job.maxParallel && job.maxParallel < job.taskCount)
    return `At most ${job.maxParallel} run at once (max_parallel).`;
  if (maxQueued && scheduler !== "shell") return `Waiting for room in the queue (max_queued is ${maxQueued}).`;
  return undefined;
}

/** Why a task waits or why it did not succeed, as a sentence. */
export function explain(snapshot: Snapshot, job: Job, task: Task): string | undefined {
  const { plan, run, tasks } = snapshot;
  const upstream = (test: (task: Task) => boolean) =>
    upstreamOf(job)
      .map((index) => at(plan.jobs, index))
      .filter(({ firstTask, taskCount }) => tasks.where(test, firstTask, taskCount).length > 0);
  const unfinished = () => upstream((need) => !hasEnded(need));

  if (task.state === "pending") return whyWaiting(snapshot, job, unfinished()) ?? "Waiting for room on a node.";
  if (task.state === "queued") {
    const batch = at(run.clusters, job.cluster).batches[task.batch ?? 0];
    if (batch?.trouble) return `Sending it failed, and will be tried again: ${batch.trouble}`;
    if (batch?.kind === "array") return batch.waits;
    return whyWaiting(snapshot, job, unfinished());
  }
  if (task.state === "skipped") {
    if (job.when === "failure") return "Nothing that it needs has failed.";
    return `It needs ${named(upstream((need) => need.state !== "succeeded"))}, which did not succeed.`;
  }
  if (task.reason === "exit") return task.message ?? exitSentence(task);
  return task.publishError ?? task.message ?? (task.reason && sentences[task.reason]);
}
