import type { TaskView } from "../api/views.ts";
import { at, type Job, type Plan } from "../plan.ts";
import { isPlaced } from "../run/demands.ts";
import { upstreamOf } from "../run/graph.ts";
import type { Snapshot } from "../run/state.ts";
import { type Duration, durationsOf, millisOfTask } from "./durations.ts";
import { type Assumptions, simulate } from "./simulate.ts";

export type Forecast = ReturnType<typeof forecast>;

/** Below this a scheduler's own delays outweigh the work. */
const shortMillis = 30_000;
const manyTasks = 10;

function jobForecast({ plan, tasks }: Snapshot, job: Job, { source, millis }: Duration) {
  const all = Array.from({ length: job.taskCount }, (_, index) => tasks.get(job.firstTask + index));
  const ran = all.filter(({ startedAt }) => startedAt !== undefined);
  const end = all.reduce((latest, { endedAt = 0 }) => Math.max(latest, endedAt), 0);
  return {
    name: job.name,
    cluster: job.cluster,
    needs: upstreamOf(job).map((need) => at(plan.jobs, need).name),
    tasks: job.taskCount,
    taskSeconds: millis / 1000,
    source,
    startSeconds: ran.reduce((earliest, { startedAt = end }) => Math.min(earliest, startedAt), end) / 1000,
    endSeconds: end / 1000,
    nodes: [...new Set(ran.flatMap(({ node }) => node || []))],
    runs: ran.length > 0,
    /** Why it would fail, whatever its script does. */
    problem: all.find(({ state }) => state === "failed")?.message,
  };
}

/** From the job that ends last, back through the need that each waited for longest. */
function criticalPath(plan: Plan, ends: number[]): string[] {
  const latest = (jobs: number[]) => jobs.reduce((a, b) => (at(ends, b) >= at(ends, a) ? b : a));
  const path: string[] = [];
  for (let among = [...ends.keys()]; among.length > 0; ) {
    const job = at(plan.jobs, latest(among));
    path.push(job.name);
    among = upstreamOf(job);
  }
  return path.reverse();
}

function nodeUse({ plan, run }: Snapshot) {
  const provisioned = Object.entries(run.clusters).filter(([name]) => at(plan.clusters, name).provision);
  return provisioned.map(([cluster, { nodes }]) => ({
    cluster,
    nodes: Object.keys(nodes).length,
    nodeHours:
      Object.values(nodes).reduce((sum, { startedAt, endedAt = 0 }) => sum + endedAt - startedAt, 0) / 3_600_000,
  }));
}

function packAdvice(plan: Plan, durations: Record<string, Duration>): string[] {
  return Object.values(plan.clusters).flatMap((cluster) => {
    const short = plan.jobs.filter((job) => {
      const { source, millis } = at(durations, job.name);
      const queued = job.cluster === cluster.name && !isPlaced(cluster, job, job.resources);
      return queued && source === "last run" && millis < shortMillis;
    });
    const count = short.reduce((sum, { taskCount }) => sum + taskCount, 0);
    if (cluster.pack || cluster.provision || count < manyTasks) return [];
    return `${count} tasks on ${cluster.name} took under ${shortMillis / 1000} s in the last run, and each waits in the queue. With pack: { cpus: 8, time: 1h } on the cluster they would share allocations.`;
  });
}

/** What a run of this plan would do if every task succeeded. Times are seconds from its start. */
export function forecast(plan: Plan, lastRun: TaskView[], assume: Omit<Assumptions, "millisOf">) {
  const durations = durationsOf(plan, lastRun);
  const snapshot = simulate(plan, { ...assume, millisOf: (task) => millisOfTask(plan, durations, task) });
  const jobs = plan.jobs.map((job) => jobForecast(snapshot, job, at(durations, job.name)));
  return {
    name: plan.name,
    seconds: (snapshot.run.endedAt ?? 0) / 1000,
    jobs,
    criticalPath: criticalPath(
      plan,
      jobs.map(({ runs, endSeconds }) => (runs ? endSeconds : 0)),
    ),
    clusters: nodeUse(snapshot),
    advice: packAdvice(plan, durations),
  };
}
