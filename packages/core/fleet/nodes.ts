import type { Size } from "../allocator.ts";
import { at, type Cluster, type Provision } from "../plan.ts";
import type { Failure } from "../run/attempts.ts";
import { loseCluster, loseNode } from "../run/batches.ts";
import { addChore } from "../run/chores.ts";
import type { ClusterState, Node, Run, Snapshot } from "../run/state.ts";
import { formatTime } from "../workflow/units.ts";
import { headTakesTasks } from "./instance-types.ts";
import { workerName } from "./names.ts";

export type Provisioned = Cluster & { provision: Provision };

/** How long a node has from its launch until it begins `provision.setup`. */
export const bootMinutes = 15;

export function isProvisioned(cluster: Cluster): cluster is Provisioned {
  return cluster.provision !== undefined;
}

/** The last tenth of a cluster's life, or ten minutes, is for saving logs and outputs. */
export function endOfLife({ maxLifetimeSeconds }: Provision, state: ClusterState) {
  const closesAt = at(state, "fleet").deadline - Math.min(600, maxLifetimeSeconds / 10) * 1000;
  return { closesAt, message: `The cluster reached the end of its max_lifetime of ${formatTime(maxLifetimeSeconds)}.` };
}

export const nodesIn = ({ nodes }: ClusterState, ...states: Node["state"][]) =>
  Object.entries(nodes).filter(([, node]) => states.includes(node.state));

export const liveNodes = (state: ClusterState) => nodesIn(state, "starting", "ready", "stopping");

export const workersOf = ({ name }: Cluster, state: ClusterState) => liveNodes(state).filter(([node]) => node !== name);

export const isStatic = ({ name }: Cluster, node: string) => node.startsWith(`${name}-st-`);

export function missingStatics(cluster: Provisioned, state: ClusterState): number {
  return cluster.provision.minCount - workersOf(cluster, state).filter(([name]) => isStatic(cluster, name)).length;
}

/** A name that is used again first sets its earlier holder aside, whose hours still count. */
function enlist({ nodes }: ClusterState, name: string, size: Size, launch: string, now: number): void {
  const earlier = nodes[name];
  if (earlier) nodes[`${name} (${earlier.instanceId})`] = earlier;
  nodes[name] = {
    ...size,
    state: "starting",
    host: name,
    launch,
    startedAt: now,
    expiresAt: now + bootMinutes * 60_000,
  };
}

/**
 * Writes down workers that are to be launched together, static ones first, and gives their names. Slurm knows only
 * the names that it was started with. Elsewhere a name is never used twice, so no order can reach the wrong node.
 */
export function addWorkers(run: Run, cluster: Provisioned, count: number, now: number): string[] {
  const state = at(run.clusters, cluster.name);
  const launch = String(++run.serial);
  const isFree = (node?: Node) => !node || (cluster.scheduler === "slurm" && node.state === "gone");
  const statics = missingStatics(cluster, state);
  const tried = { st: 0, dy: 0 };
  const names: string[] = [];
  while (names.length < count) {
    const kind = names.length < statics ? "st" : "dy";
    const name = workerName(cluster.name, kind, ++tried[kind]);
    if (!isFree(state.nodes[name])) continue;
    enlist(state, name, at(state, "worker"), launch, now);
    names.push(name);
  }
  return names;
}

/** Writes down what an opening cluster lacks of its head and its static workers. Its lifetime starts the first time. */
export function layOut(run: Run, cluster: Provisioned, sizes: { head: Size; worker: Size }, now: number): void {
  const { name, provision } = cluster;
  const state = at(run.clusters, name);
  state.fleet ??= { deadline: now + provision.maxLifetimeSeconds * 1000, failures: 0 };
  state.worker = sizes.worker;
  if ((state.nodes[name]?.state ?? "gone") === "gone") {
    const size = headTakesTasks(provision) ? sizes.head : { cpus: 0, memoryMiB: 0, gpus: 0 };
    enlist(state, name, size, String(++run.serial), now);
  }
  addWorkers(run, cluster, missingStatics(cluster, state), now);
}

/** The workers keep their tasks until they are known to be terminated, so that two attempts never overlap. */
export function stopWorkers(run: Run, cluster: string, names: string[], lost?: Failure): void {
  for (const name of names) Object.assign(at(at(run.clusters, cluster).nodes, name), { state: "stopping", lost });
  if (names.length > 0) addChore(run, cluster, { action: "shrink", nodes: names });
}

/** An instance has died, or is about to. */
export function loseInstance(
  snapshot: Snapshot,
  cluster: string,
  instanceId: string,
  lost: Failure,
  now: number,
): void {
  const state = snapshot.run.clusters[cluster];
  // The teardown gives up the head before it terminates anything, and deaths after that are no news.
  if (!state || state.fleet?.headLost) return;
  const [name, node] = nodesIn(state, "starting", "ready").find(([, node]) => node.instanceId === instanceId) ?? [];
  if (!name || !node) return;
  if (node.state === "starting") node.lost ??= lost;
  else if (name === cluster) {
    at(state, "fleet").headLost = true;
    const message = `The head was lost, and the run's folder with it. ${lost.message}`;
    loseCluster(snapshot, cluster, { reason: "provision", message }, now);
    loseNode(snapshot, state, name, now);
  } else if (state.phase !== "closing") stopWorkers(snapshot.run, cluster, [name], lost);
}

/** Whether an instance is one of a cluster's nodes, or may be about to be recorded as one. */
export function isWanted(state: ClusterState, { id, launch }: { id: string; launch: string }): boolean {
  return nodesIn(state, "starting", "ready").some(
    ([, node]) => node.launch === launch && (node.instanceId ?? id) === id,
  );
}
