import { Allocator, type Demand, fits, type Size, type Slot } from "../allocator.ts";
import { at, type Cluster, type Job, type Resources } from "../plan.ts";
import { failAttempt, resourcesOf } from "./attempts.ts";
import { lineUp } from "./chains.ts";
import { demandOf, isPlaced, sizeOf, tooLarge, type Unmet } from "./demands.ts";
import type { Progress, Ready } from "./graph.ts";
import type { Snapshot } from "./state.ts";

/** A worker starts tasks for this long, and then gives the rest back to be placed afresh. */
export const handSeconds = 5;
const mostTasksPerLane = 2500;
const mostTasksPerHand = 10_000;

/** Ready tasks that can share lanes. */
interface Group extends Ready {
  resources: Resources;
  demand: Demand;
  /** Some of its first job's tasks hold slots already. */
  started: boolean;
}

const isGang = (job: Job, { members }: Demand) => members.length > 1 || "roles" in job.body;

function grouped(
  snapshot: Snapshot,
  cluster: Cluster,
  ready: Ready[],
  progress: Progress[],
  capacity: Record<string, Size>,
) {
  const groups = new Map<string, Group>();
  for (const entry of ready) {
    const { job, index } = entry;
    const { open, pending } = at(progress, index);
    const byLimits = new Map<string, Group>();
    for (const number of entry.tasks) {
      const task = snapshot.tasks.get(number);
      const limits = `${task.memoryMiB} ${task.timeSeconds}`;
      let group = byLimits.get(limits);
      if (!group) {
        const resources = resourcesOf(job, task);
        const demand = demandOf(job, resources, capacity);
        const own = job.maxParallel !== undefined || isGang(job, demand);
        const key = JSON.stringify([demand, job.when, own && index, cluster.pack && resources.timeSeconds]);
        group = groups.get(key) ?? { ...entry, tasks: [], resources, demand, started: open > pending };
        groups.set(key, group);
        byLimits.set(limits, group);
      }
      group.tasks.push(number);
    }
  }
  return groups.values();
}

/** Lanes on one node share a worker, but each task that spans several slots has its own. */
function handsOf(group: Group, lanes: Slot[][]): Slot[][][] {
  if (isGang(group.job, group.demand)) return lanes.map((lane) => [lane]);
  const nodes = new Set(lanes.map((lane) => at(lane, 0).node));
  return [...nodes].map((node) => lanes.filter((lane) => at(lane, 0).node === node));
}

/**
 * Hands ready tasks to the cluster's nodes, in their order, and returns those that found no room. `capacity` is every
 * node that the cluster can have.
 */
export function place(
  snapshot: Snapshot,
  cluster: Cluster,
  { ready, progress, capacity }: { ready: Ready[]; progress: Progress[]; capacity: Record<string, Size> },
  now: number,
): Unmet[] {
  const { run, tasks } = snapshot;
  const state = at(run.clusters, cluster.name);
  const hands = Object.values(state.batches).filter((batch) => batch.kind === "hand");
  const nodes = Object.entries(state.nodes).filter(([, node]) => node.state === "ready");
  const allocator = new Allocator(
    Object.fromEntries(nodes),
    hands.flatMap((hand) => hand.lanes.flat()),
  );
  const depth = Math.min(mostTasksPerLane, Math.ceil((handSeconds * 1000) / (state.taskMillis || 1)));
  const unmet: Unmet[] = [];

  for (const group of grouped(snapshot, cluster, ready, progress, capacity)) {
    const { job, demand, resources } = group;
    const busy = hands.filter((hand) => hand.job === group.index).flatMap((hand) => hand.lanes.filter((l) => l.length));
    const allowed = Math.min(group.tasks.length, (job.maxParallel ?? Infinity) - busy.length);
    if (allowed <= 0) continue;
    const possible = new Allocator(capacity).placeMany(demand, allowed).length;
    if (possible === 0) {
      const message = tooLarge(demand, capacity);
      for (const number of group.tasks) failAttempt(snapshot, number, { reason: "refused", message }, now);
      continue;
    }

    const lasts = (node: string, { timeSeconds = 0 }: Resources) =>
      now + timeSeconds * 1000 < (at(state.nodes, node).expiresAt ?? Infinity);
    const lanes = allocator.placeMany(demand, allowed, (node) => lasts(node, resources));
    if (lanes.length === 0 && !group.started) allocator.reserve(demand);
    if (lanes.length < allowed) unmet.push({ demand, count: Math.min(allowed, possible) - lanes.length });

    // Each lane that the cluster could have is due an equal share, so that nodes still to come find work.
    let [taken, lanesLeft] = [0, possible];
    for (const handLanes of handsOf(group, lanes)) {
      const { node } = at(at(handLanes, 0), 0);
      const share = Math.ceil(((group.tasks.length - taken) * handLanes.length) / lanesLeft);
      const links = lineUp(snapshot, progress, group.tasks.slice(taken, taken + share), {
        tasks: isGang(job, demand) ? 1 : Math.min(mostTasksPerHand, handLanes.length * depth),
        lanes: handLanes.length,
        suits: (next) =>
          next.cluster === cluster.name &&
          isPlaced(cluster, next, next.resources) &&
          !isGang(next, demandOf(next, next.resources, capacity)) &&
          fits(sizeOf(next.resources), sizeOf(resources)) &&
          sizeOf(next.resources).gpus === sizeOf(resources).gpus &&
          lasts(node, next.resources),
      });
      taken += links.filter(({ follows }) => !follows).length;
      lanesLeft -= handLanes.length;

      const batch = ++run.serial;
      const counted = job.maxParallel === undefined ? undefined : group.index;
      state.batches[batch] = { kind: "hand", node, lanes: handLanes, job: counted, spared: job.when !== "success" };
      for (const [position, { task, follows }] of links.entries()) {
        tasks.update(task, { state: "queued", batch, position, follows, node, queuedAt: now });
      }
    }
  }
  return unmet;
}
