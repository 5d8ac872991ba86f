import type { Size } from "../allocator.ts";
import { at, type Cluster } from "../plan.ts";
import { addChore } from "./chores.ts";
import { copies, nodesWanted, type Unmet } from "./demands.ts";
import type { ClusterState, Snapshot } from "./state.ts";

const liveNodes = (state: ClusterState) => Object.entries(state.nodes).filter(([, node]) => node.state !== "gone");
const workersOf = (cluster: Cluster, state: ClusterState) => liveNodes(state).filter(([name]) => name !== cluster.name);

/** Every node that a shell cluster has or may launch. */
export function capacityOf(cluster: Cluster, state: ClusterState): Record<string, Size> {
  const more = (cluster.provision?.count ?? 0) - workersOf(cluster, state).length;
  return { ...Object.fromEntries(liveNodes(state)), ...(state.worker && copies(state.worker, more)) };
}

/** Launches workers while tasks wait, and gives back dynamic ones that stand idle. Returns when to look again. */
export function scale({ run }: Snapshot, cluster: Cluster, unmet: Unmet[], now: number): number {
  const { provision, name } = cluster;
  const state = at(run.clusters, name);
  if (!provision || !state.worker) return Infinity;
  const workers = workersOf(cluster, state);

  const starting = workers.filter(([, node]) => node.state === "starting").length;
  const wanted = nodesWanted(unmet, state.worker, provision.count) - starting;
  const launched: string[] = [];
  for (let n = 1; launched.length < Math.min(wanted, provision.count - workers.length); n++) {
    const worker = `${name}-dy-${n}`;
    if (state.nodes[worker]) continue;
    state.nodes[worker] = { ...state.worker, state: "starting", host: worker, startedAt: now };
    launched.push(worker);
  }
  if (launched.length > 0) addChore(run, name, { action: "grow", nodes: launched });
  if (unmet.length > 0) return Infinity;

  const idleUntil = workers
    .filter(([worker, node]) => worker.startsWith(`${name}-dy-`) && node.state === "ready")
    .map(([worker, node]) => ({ worker, until: (node.idleSince ?? Infinity) + provision.idleTimeoutSeconds * 1000 }));
  const expired = idleUntil.filter(({ until }) => until <= now).map(({ worker }) => worker);
  for (const worker of expired) at(state.nodes, worker).state = "stopping";
  if (expired.length > 0) addChore(run, name, { action: "shrink", nodes: expired });
  return Math.min(...idleUntil.map(({ until }) => until).filter((until) => until > now));
}
