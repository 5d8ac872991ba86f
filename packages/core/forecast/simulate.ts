import type { Size } from "../allocator.ts";
import { markReady } from "../fleet/boot.ts";
import { isProvisioned, layOut, liveNodes, nodesIn } from "../fleet/nodes.ts";
import { at, type Cluster, type Plan, taskTotal } from "../plan.ts";
import { advance } from "../run/advance.ts";
import { loseNode } from "../run/batches.ts";
import { endDelivery } from "../run/deliveries.ts";
import { handSeconds } from "../run/placement.ts";
import { recordReport } from "../run/record.ts";
import type { NodeRecord } from "../run/reports.ts";
import { type Chore, newRun, numbered, type Snapshot } from "../run/state.ts";
import { Tasks } from "../run/tasks.ts";
import { recordsOf } from "./virtual-batches.ts";

/** What cannot be known without touching a cluster. Times are milliseconds. */
export interface Assumptions {
  millisOf(task: number): number;
  /** From a decision to its effect on a cluster, and back. */
  roundTrip: number;
  /** From a launch until the node takes tasks. */
  boot: number;
  /** From a submit until a scheduler with room starts the job. */
  queue: number;
  sizesOf(cluster: Cluster): { head: Size; worker: Size };
}

/** A decision costs time by the size of the run, so a large run is placed in about this many steps. */
const steps = 100;

/** Takes a plan through the engine's own decisions, on a clock that starts at 0, with clusters that never fail. */
export function simulate(plan: Plan, assume: Assumptions): Snapshot {
  const run = newRun(plan, { id: "plan", startedBy: "plan", simulated: false, createdAt: 0 });
  const snapshot = { plan, run, tasks: new Tasks(taskTotal(plan)) };
  const depth = Math.ceil(snapshot.tasks.count / steps);
  const choreEnds = new Map<number, number>();
  const unreported = new Map(Object.keys(plan.clusters).map((name) => [name, [] as NodeRecord[]]));
  const alarms = new Set<number>();

  function beginChores(now: number): void {
    for (const [number, { action, cluster: name }] of numbered(run.chores)) {
      if (choreEnds.has(number)) continue;
      const cluster = at(plan.clusters, name);
      const boots = isProvisioned(cluster) && (action === "open" || action === "grow");
      if (boots && action === "open") layOut(run, cluster, assume.sizesOf(cluster), now);
      const end = now + assume.roundTrip + (boots ? assume.boot : 0);
      choreEnds.set(number, end);
      alarms.add(end);
    }
  }

  function beginBatches(cluster: string, now: number): void {
    const { batches } = at(run.clusters, cluster);
    const unsent = numbered(batches).filter(([, { sentAt }]) => sentAt === undefined);
    const live = unsent.length > 0 ? snapshot.tasks.byBatch() : undefined;
    for (const [number, batch] of unsent) {
      batch.sentAt = now;
      const start = now + assume.roundTrip + (batch.kind === "hand" ? 0 : assume.queue);
      const records: NodeRecord[] = batch.withdrawn
        ? [{ kind: "done", batch: number, at: now + assume.roundTrip, crashed: false }]
        : recordsOf(snapshot, [number, batch], live?.get(number) ?? [], start, assume.millisOf);
      const ends = records.filter(({ kind }) => kind === "end").sort((a, b) => b.at - a.at);
      for (const { kind, at } of records) if (kind !== "start" && kind !== "end") alarms.add(at);
      for (const { at } of ends.filter((_, n) => n % depth === 0)) alarms.add(at);
      unreported.set(cluster, [...(unreported.get(cluster) ?? []), ...records]);
    }
  }

  function report(cluster: string, now: number): void {
    const state = at(run.clusters, cluster);
    const all = unreported.get(cluster) ?? [];
    const records = all.filter(({ at }) => at <= now);
    unreported.set(
      cluster,
      all.filter(({ at }) => at > now),
    );
    if (records.length > 0) recordReport(snapshot, cluster, { cursor: state.cursor + 1, records }, now);
    // This sets how many tasks a lane is handed at once.
    state.taskMillis = Math.min(state.taskMillis ?? Infinity, (handSeconds * 1000) / depth);
  }

  for (let now = 0; run.state === "running"; ) {
    alarms.delete(now);
    for (const [number, chore] of numbered(run.chores)) {
      if ((choreEnds.get(number) ?? Infinity) <= now) endChore(snapshot, [number, chore], assume, now);
    }
    for (const cluster of unreported.keys()) report(cluster, now);
    const wakeAt = advance(snapshot, now);
    beginChores(now);
    for (const cluster of unreported.keys()) beginBatches(cluster, now);
    now = [...alarms].reduce((a, b) => Math.min(a, b), wakeAt);
    if (now === Infinity && run.state === "running") throw new RangeError("The simulated run has stalled");
  }
  return snapshot;
}

function endChore(snapshot: Snapshot, [number, chore]: [number, Chore], assume: Assumptions, now: number): void {
  const cluster = at(snapshot.plan.clusters, chore.cluster);
  const state = at(snapshot.run.clusters, cluster.name);
  if ("tasks" in chore) endDelivery(snapshot, number, undefined, now);
  else if ("nodes" in chore) {
    for (const name of chore.nodes) {
      if (chore.action === "grow") markReady(at(state.nodes, name));
      else loseNode(snapshot, state, name, now);
    }
  } else if (chore.action === "close") {
    state.phase = "closed";
    for (const [name] of liveNodes(state)) loseNode(snapshot, state, name, now);
  } else {
    Object.assign(state, { phase: "open", maxArray: Infinity });
    if (cluster.scheduler === "shell" && !cluster.provision) {
      const { head } = assume.sizesOf(cluster);
      state.nodes[cluster.name] = { ...head, state: "ready", host: "", direct: true, startedAt: now };
    }
    for (const [, node] of nodesIn(state, "starting")) markReady(node);
  }
  delete snapshot.run.chores[number];
}
