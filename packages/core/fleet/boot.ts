import type { Size } from "../allocator.ts";
import type { NodeView } from "../api/nodes.ts";
import { at } from "../plan.ts";
import { loseCluster, loseNode } from "../run/batches.ts";
import type { Chore, ClusterState, Node, Snapshot } from "../run/state.ts";
import { jobUser } from "./names.ts";
import { bootMinutes, endOfLife, liveNodes, nodesIn, stopWorkers } from "./nodes.ts";

/** What the head has heard from the nodes that are starting. */
export interface BootReport {
  /** `joining`, `ready` or `failed`, by instance id. */
  statuses: Map<string | undefined, string | undefined>;
  /** Why the first of the failed ones did. */
  failure: string;
  /** Where their boot log was kept, and how it ends. */
  log?: string;
}

/** After this many launches in a row have failed, a cluster makes do with what it has. */
const mostFailures = 4;

export function markReady(node: Node): void {
  Object.assign(node, { state: "ready", expiresAt: undefined });
}

/** The nodes that an `open` or `grow` chore has yet to bring up. */
export function startingNodes(state: ClusterState, chore: Chore) {
  return nodesIn(state, "starting").filter(([name]) => !("nodes" in chore) || chore.nodes.includes(name));
}

/** `size` is that of the type that the launch settled on. */
export function recordLaunch(state: ClusterState, launched: (NodeView & { size: Size; up: boolean })[]): void {
  for (const { name, cluster, instanceId, type, address, size, up } of launched) {
    const node = at(state.nodes, name);
    // Multi-node jobs reach `localhost` without SSH.
    const host = address === "127.0.0.1" ? "localhost" : address;
    Object.assign(node, { instanceId, type, host }, node.cpus > 0 && size);
    if (!up) node.lost = { reason: "provision", message: "It was terminated as soon as it was launched." };
    if (name === cluster) Object.assign(state, { address, site: { instance: instanceId, user: jobUser } });
  }
}

function failCluster(snapshot: Snapshot, cluster: string, number: number, message: string, now: number): void {
  loseCluster(snapshot, cluster, { reason: "provision", message }, now);
  delete snapshot.run.chores[number];
}

/** An `open` chore then launches again, and a `grow` chore leaves that to the next one. */
function countFailure(snapshot: Snapshot, number: number, message: string, now: number): void {
  const { action, cluster } = at(snapshot.run.chores, number);
  const state = at(snapshot.run.clusters, cluster);
  const givesUp = ++at(state, "fleet").failures >= mostFailures;
  const last = `Gave up after ${mostFailures} launches. ${message}`;
  state.message = givesUp ? last : message;
  if (action === "grow") delete snapshot.run.chores[number];
  if (!givesUp) return;
  state.worker = undefined;
  if (action === "open" || nodesIn(state, "starting", "ready").every(([, { cpus }]) => cpus === 0)) {
    failCluster(snapshot, cluster, number, last, now);
  }
}

/** EC2 refused every choice. A cluster opens whole or not at all; one that is open tries again later. */
export function recordRefusal(snapshot: Snapshot, number: number, message: string, now: number): void {
  const chore = at(snapshot.run.chores, number);
  const state = at(snapshot.run.clusters, chore.cluster);
  for (const [name, { instanceId }] of startingNodes(state, chore)) if (!instanceId) delete state.nodes[name];
  if (state.fleet && chore.action === "grow") {
    state.fleet.retryAt = now + 60_000 * 2 ** state.fleet.failures;
    countFailure(snapshot, number, message, now);
  } else failCluster(snapshot, chore.cluster, number, message, now);
}

function recordStatus(node: Node, { statuses, failure }: BootReport, now: number): void {
  const status = statuses.get(node.instanceId);
  if (node.lost) return;
  if (status === "ready") markReady(node);
  else if (status === "joining") node.expiresAt = undefined;
  else if (status === "failed") node.lost = { reason: "setup", message: failure };
  else if (now >= (node.expiresAt ?? Infinity)) {
    node.lost = { reason: "provision", message: `It did not come up within ${bootMinutes} minutes.` };
  }
}

/**
 * Takes in how a chore's nodes are coming up. Once none is left to wait for, it gives those that failed, which are
 * to be terminated. Workers know their head's address, so they all go with a head.
 */
export function recordBoot(snapshot: Snapshot, number: number, report: BootReport, now: number): [string, Node][] {
  const chore = at(snapshot.run.chores, number);
  const state = at(snapshot.run.clusters, chore.cluster);
  const starting = startingNodes(state, chore);
  if (starting.length === 0) return [];
  const end = endOfLife(at(at(snapshot.plan.clusters, chore.cluster), "provision"), state);
  if (now >= end.closesAt) {
    failCluster(snapshot, chore.cluster, number, `${end.message} Nodes were still starting.`, now);
    return [];
  }
  for (const [, node] of starting) recordStatus(node, report, now);

  const left = startingNodes(state, chore);
  const head = at(state.nodes, chore.cluster);
  if (!head.lost && left.some(([, { lost }]) => !lost)) return [];
  const [name, node] = head.lost ? [chore.cluster, head] : (left[0] ?? []);
  if (!node) {
    Object.assign(at(state, "fleet"), { failures: 0, retryAt: undefined });
    state.message = undefined;
    return [];
  }
  const failed = head.lost ? liveNodes(state) : left;
  const message = `The node ${name} (${node.instanceId}) failed to start. ${node.lost?.message}${report.log ?? ""}`;
  const names = failed.map(([each]) => each);
  if (chore.action === "open") for (const each of names) loseNode(snapshot, state, each, now);
  else stopWorkers(snapshot.run, chore.cluster, names);
  // What fails on the head is the script's fault, and would fail again.
  if (head.lost?.reason === "setup") failCluster(snapshot, chore.cluster, number, message, now);
  else countFailure(snapshot, number, message, now);
  return failed;
}
