import type { ClusterView, JobView, RunView } from "#core/api/views";
import { type Counts, counted, total } from "#core/counts";
import { at } from "#core/plan";
import { type Colours, oneLine, table, widthOf, wrapped } from "../output.ts";
import { clock, elapsed, painted, runState, tally, why } from "./phrases.ts";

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
  const isMixed = job.state !== "queued" && Object.values(job.tasks).filter(Boolean).length > 1;
  return [isMixed && tally(others), why(job)].filter(Boolean).join("; ").replace("; (", " (");
}

function mostInteresting(jobs: JobView[], count: number): Set<JobView> {
  return new Set(jobs.toSorted((a, b) => byInterest.indexOf(a.state) - byInterest.indexOf(b.state)).slice(0, count));
}

/** Up to `room` jobs, in the workflow's order. A detail that does not fit in `columns` gets a line of its own. */
export function jobLines(run: RunView, colours: Colours, room: number, columns = Infinity): string[] {
  const all = Object.values(run.jobs);
  const chosen = mostInteresting(all, all.length > room ? room - 1 : room);
  const shown = Object.entries(run.jobs).filter(([, job]) => chosen.has(job));
  const rows = shown.map(([name, job]) => [
    `  ${oneLine(name)}`,
    painted(job.state, colours),
    taskFraction(job),
    elapsed(job.startedAt, job.endedAt),
  ]);
  const isUsed = [0, 1, 2, 3].map((column) => rows.some((row) => row[column]));
  const heads = table(rows.map((row) => row.filter((_, column) => isUsed[column]))).split("\n");
  const width = Math.max(...heads.map(widthOf));
  const lines = shown.flatMap(([, job], index) => {
    const [head, detail] = [at(heads, index), jobDetail(job)];
    if (!detail) return head;
    if (width + 2 + detail.length > columns) return [head, ...wrapped(detail, columns, "    ")];
    return `${head}${" ".repeat(width - widthOf(head))}  ${detail}`;
  });
  const hidden = all.filter((job) => !chosen.has(job));
  return hidden.length > 0
    ? [...lines, colours.dim(`  and ${hidden.length} more: ${tally(countStates(hidden))}`)]
    : lines;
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
