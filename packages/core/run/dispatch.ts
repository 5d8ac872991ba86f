import { at, type Cluster, type Job } from "../plan.ts";
import { enqueue } from "./arrays.ts";
import { resourcesOf } from "./attempts.ts";
import { copies, isPlaced, sizeOf } from "./demands.ts";
import type { Progress, Ready } from "./graph.ts";
import { keepAllocations } from "./pack.ts";
import { place } from "./placement.ts";
import { capacityOf, scale } from "./scale.ts";
import type { ClusterState, Snapshot } from "./state.ts";

function noteIdleNodes({ nodes, batches }: ClusterState, now: number): void {
  const slots = Object.values(batches).flatMap((batch) => (batch.kind === "hand" ? batch.lanes.flat() : []));
  const busy = new Set(slots.map(({ node }) => node));
  for (const [name, node] of Object.entries(nodes)) {
    if (node.state === "ready" && !node.direct) node.idleSince = busy.has(name) ? undefined : (node.idleSince ?? now);
  }
}

/** Turns an open cluster's ready tasks into batches, and sizes the cluster to the rest. Returns when to look again. */
export function dispatch(
  snapshot: Snapshot,
  cluster: Cluster,
  ready: Ready[],
  progress: Progress[],
  now: number,
): number {
  const { plan, run, tasks } = snapshot;
  const state = at(run.clusters, cluster.name);
  const { pack } = cluster;
  const only = (placed: boolean) =>
    ready
      .map((entry) => {
        const { job } = entry;
        const suits = (task: number) => isPlaced(cluster, job, resourcesOf(job, tasks.get(task))) === placed;
        return { ...entry, tasks: entry.tasks.filter(suits) };
      })
      .filter((entry) => entry.tasks.length > 0);

  const capacity = pack ? copies(sizeOf(pack.resources), pack.allocations) : capacityOf(cluster, state);
  const [placed, queued] = [only(true), only(false)];
  const unmet = place(snapshot, cluster, { ready: placed, progress, capacity }, now);
  if (queued.length > 0) enqueue(snapshot, cluster, queued, now);
  noteIdleNodes(state, now);

  const awaitsPack = (job: Job, n: number) =>
    job.cluster === cluster.name && at(progress, n).pending > 0 && isPlaced(cluster, job, job.resources);
  const more = pack !== undefined && plan.jobs.findLastIndex(awaitsPack) >= 0;
  return Math.min(
    keepAllocations(snapshot, cluster, unmet, more, now),
    scale(snapshot, cluster, unmet, now),
    state.pressure && state.pressure.until > now ? state.pressure.until : Infinity,
  );
}
