import type { ClusterView, JobView, RunView } from "#core/api/views";
import { counted, total } from "#core/counts";
import { type Colours, table } from "../output.ts";
import { type Counts, clock, elapsed, oneLine, painted, runState, tally, why } from "./phrases.ts";

/** When there is no room for every job, those that are shown come from the front of this list. */
const byInterest = ["failed", "running", "publishing", "queued", "pending", "cancelled", "succeeded", "skipped"];

export function headline(run: RunView, colours: Colours): string {
  const time = `${run.endedAt ? "after" : "for"} ${elapsed(run.createdAt, run.endedAt)}`;
  return `${colours.bold(oneLine(run.name))}  ${run.id}  ${runState(run, colours)} ${time}`;
}

export function countStates(jobs: JobView[]): Counts {
  const counts: Counts = {};
  for (const { state } of jobs) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

/** Such as "40/200", and nothing for a job of one task. */
export function taskFraction({ tasks }: JobView): string {
  return total(tasks) > 1 ? `${tasks.succeeded ?? 0}/${total(tasks)}` : "";
}

/** What a job's tasks are doing, where that is more than its state says, and why. */
export function jobDetail(job: JobView): string {
  const { succeeded, pending, ...others } = job.tasks;
  return [
    job.tasks[job.state === "publishing" ? "succeeded" : job.state] === total(job.tasks) ? "" : tally(others),
    why(job),
  ]
    .filter(Boolean)
    .join("; ");
}

/** A line for each job, in the workflow's order, within `room` lines. */
export function jobLines(run: RunView, colours: Colours, room: number): string[] {
  const jobs = Object.entries(run.jobs);
  const ranked = jobs.toSorted(([, a], [, b]) => byInterest.indexOf(a.state) - byInterest.indexOf(b.state));
  const hidden = new Set(jobs.length > room ? ranked.slice(room - 1) : []);
  const rows = jobs
    .filter((entry) => !hidden.has(entry))
    .map(([name, job]) => [
      `  ${oneLine(name)}`,
      painted(job.state, colours),
      taskFraction(job),
      elapsed(job.startedAt, job.endedAt),
      jobDetail(job),
    ]);
  const used = rows.map((row) => row.filter((_, column) => rows.some((other) => other[column])));
  const rest = `  and ${hidden.size} more: ${tally(countStates([...hidden].map(([, job]) => job)))}`;
  return [...table(used).split("\n"), ...(hidden.size > 0 ? [colours.dim(rest)] : [])];
}

function nodesPhrase({ state, nodes, address }: ClusterView): string {
  if (state === "unused") return "";
  if (state === "opening") return "starting its nodes";
  if (state === "closing") return "releasing its nodes";
  if (state === "closed") return nodes.length > 0 ? `${counted(nodes.length, "node")} released` : "";
  const live = nodes.filter(({ endedAt }) => !endedAt).length;
  return `${counted(live, "node")}${address ? `, head at ${address}` : ""}`;
}

/** A line for each cluster that has something to say. */
export function clusterLines(run: RunView, colours: Colours): string[] {
  return Object.entries(run.clusters).flatMap(([name, cluster]) => {
    const since = cluster.unreachableSince && `unreachable since ${clock(cluster.unreachableSince)}`;
    const phrases = [since, cluster.provisioned && nodesPhrase(cluster), cluster.message].filter(Boolean);
    if (phrases.length === 0) return [];
    const line = oneLine(`Cluster ${name}: ${phrases.join("; ")}`);
    return since ? colours.yellow(line) : line;
  });
}
