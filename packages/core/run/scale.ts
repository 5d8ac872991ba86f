import { Allocator, type Size } from "../allocator.ts";
import {
  addWorkers,
  endOfLife,
  isProvisioned,
  isStatic,
  liveNodes,
  missingStatics,
  nodesIn,
  type Provisioned,
  stopWorkers,
  workersOf,
} from "../fleet/nodes.ts";
import { at, type Cluster } from "../plan.ts";
import { loseCluster, withdraw } from "./batches.ts";
import { addChore } from "./chores.ts";
import { copies, demandOf, nodesWanted, tooLarge, type Unmet } from "./demands.ts";
import { type ClusterState, numbered, type Snapshot } from "./state.ts";

/** Every node that a cluster has or may launch, and that takes tasks. */
export function capacityOf(cluster: Cluster, state: ClusterState): Record<string, Size> {
  const more = (cluster.provision?.count ?? 0) - workersOf(cluster, state).length;
  const nodes = liveNodes(state).filter(([, { cpus }]) => cpus > 0);
  return { ...Object.fromEntries(nodes), ...(state.worker && copies(state.worker, more)) };
}

/** What is in a provisioned Slurm's queue, running or not. It would hold for ever what no nodes will come for. */
function queuedDemand({ plan, tasks }: Snapshot, cluster: Cluster, state: ClusterState): Unmet[] {
  const capacity = capacityOf(cluster, state);
  const live = tasks.byBatch();
  return numbered(state.batches).flatMap(([number, batch]) => {
    if (batch.kind !== "array" || batch.withdrawn) return [];
    const job = at(plan.jobs, at(batch, "job"));
    const demand = demandOf(job, job.resources, capacity);
    if (!new Allocator(capacity).place(demand)) withdraw(batch, "refused", tooLarge(demand, capacity));
    return { demand, count: Math.min(live.get(number)?.length ?? 0, batch.throttle ?? Infinity) };
  });
}

/** How many more workers the waiting tasks would fill. */
function shortfall(snapshot: Snapshot, cluster: Provisioned, state: ClusterState, unmet: Unmet[]): number {
  const isSlurm = cluster.scheduler === "slurm";
  const demand = isSlurm ? queuedDemand(snapshot, cluster, state) : unmet;
  if (!state.worker) return 0;
  const counted = isSlurm ? nodesIn(state, "starting", "ready") : nodesIn(state, "starting");
  const { count } = cluster.provision;
  return nodesWanted(demand, state.worker, count + 1) - counted.filter(([, { cpus }]) => cpus > 0).length;
}

function grow(snapshot: Snapshot, cluster: Provisioned, unmet: Unmet[], now: number): number {
  const { run } = snapshot;
  const state = at(run.clusters, cluster.name);
  const { failures, retryAt = now } = at(state, "fleet");
  const statics = Object.keys(state.batches).length > 0 ? missingStatics(cluster, state) : 0;
  const room = cluster.provision.count - workersOf(cluster, state).length;
  const wanted = Math.min(room, Math.max(statics, shortfall(snapshot, cluster, state, unmet)));
  if (wanted <= 0 || !state.worker || run.stop?.cause === "cancel") return Infinity;
  if (now < retryAt) return retryAt;
  // After a failure one launch at a time, and a smaller one, finds out what can be had.
  if (failures > 0 && nodesIn(state, "starting").length > 0) return Infinity;
  addChore(run, cluster.name, {
    action: "grow",
    nodes: addWorkers(run, cluster, Math.ceil(wanted / 2 ** failures), now),
  });
  return Infinity;
}

function shrink({ run }: Snapshot, cluster: Provisioned, now: number): number {
  const state = at(run.clusters, cluster.name);
  const dynamic = nodesIn(state, "ready").filter(([name]) => name !== cluster.name && !isStatic(cluster, name));
  // Only Slurm knows which nodes its jobs are on, so they all count as busy while it has any.
  if (cluster.scheduler === "slurm" && Object.keys(state.batches).length > 0) {
    for (const [, node] of dynamic) node.idleSince = undefined;
  }
  const idleMillis = cluster.provision.idleTimeoutSeconds * 1000;
  const ends = dynamic.map(([name, { idleSince = Infinity }]) => ({ name, until: idleSince + idleMillis }));
  const expired = ends.filter(({ until }) => until <= now).map(({ name }) => name);
  stopWorkers(run, cluster.name, expired);
  return Math.min(...ends.map(({ until }) => until).filter((until) => until > now));
}

/** Keeps a provisioned cluster as large as its work, for as long as it may live. Returns when to look again. */
export function scale(snapshot: Snapshot, cluster: Cluster, unmet: Unmet[], now: number): number {
  const { fleet } = at(snapshot.run.clusters, cluster.name);
  if (!isProvisioned(cluster) || !fleet) return Infinity;
  const { closesAt, message } = endOfLife(cluster.provision, at(snapshot.run.clusters, cluster.name));
  if (now >= closesAt) {
    loseCluster(snapshot, cluster.name, { reason: "provision", message }, now);
    return now;
  }
  return Math.min(
    closesAt,
    unmet.length > 0 ? Infinity : shrink(snapshot, cluster, now),
    grow(snapshot, cluster, unmet, now),
  );
}
