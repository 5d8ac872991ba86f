import type { Slot } from "#core/allocator";
import { at, type Cluster } from "#core/plan";
import { resourcesOf } from "#core/run/attempts";
import { allocationNode } from "#core/run/batches";
import { interestIn } from "#core/run/interest";
import { handSeconds } from "#core/run/placement";
import type { ClusterState, Hand, Queued, Snapshot } from "#core/run/state";
import { schedulerOf } from "./adapters.ts";
import { ledgerOf } from "./folder.ts";
import { lean, writeFunction } from "./library.ts";
import ledger from "./node/ledger.sh";
import order from "./node/order.sh";
import { batchFiles } from "./rows.ts";
import { sh } from "./shell-text.ts";

/** Where a node has GPUs, a task sees only its own. They are counted within those that the worker itself may see. */
function laneVariables({ nodes }: ClusterState, slots: Slot[]): string {
  const { node, gpuIds } = at(slots, 0);
  const words = slots.map((slot) => `${at(nodes, slot.node).host}/${slot.cpus}/${slot.gpuIds.join()}`);
  const devices = gpuIds.map((id) => `"\${devices[${id}]:-${id}}"`).join();
  return `${sh`MUSTER_SLOTS=${words.join(" ")}`}${at(nodes, node).gpus > 0 ? ` CUDA_VISIBLE_DEVICES=${devices}` : ""}`;
}

function handSteps(snapshot: Snapshot, state: ClusterState, number: number, hand: Hand, tasks: number[]): string[] {
  const follows = tasks.map((task) => snapshot.tasks.get(task).follows);
  const chains = follows.flatMap((link, position) => (link === "previous" ? [] : String(position)));
  if (!follows.includes("all")) chains.push(String(tasks.length));
  const lanes = hand.lanes.map((slots) => laneVariables(state, slots));
  const files = {
    ...batchFiles(snapshot, state.workdir ?? "", tasks),
    hand: sh`budget=${handSeconds} lanes=(${lanes}) chains=(${chains})\nIFS=, read -r -a devices <<<"\${CUDA_VISIBLE_DEVICES-}"\n`,
  };
  return [writeFunction(files), sh`hand_batch ${number} ${at(state.nodes, hand.node).direct ? "" : hand.node} || exit`];
}

function queueSteps(snapshot: Snapshot, cluster: Cluster, number: number, batch: Queued, tasks: number[]): string[] {
  const { plan, run } = snapshot;
  const { workdir = "" } = at(run.clusters, cluster.name);
  const folder = ledgerOf(run, cluster.name);
  const job = batch.job === undefined ? undefined : at(plan.jobs, batch.job);
  const files = job
    ? {
        ...batchFiles(snapshot, workdir, tasks),
        "start.sh": sh`exec bash ${`${folder}/../bin/task.sh`} ${folder} ${number} "$1"\n`,
      }
    : { "start.sh": sh`exec bash ${`${folder}/../bin/pilot.sh`} ${folder} ${allocationNode(number)} ${number}\n` };
  const resources = job ? resourcesOf(job, snapshot.tasks.get(at(tasks, 0))) : at(cluster, "pack").resources;
  const request = { name: batch.name, size: job ? tasks.length : 1, throttle: batch.throttle, resources, job, workdir };
  return [
    writeFunction(files),
    `submit() {\n${schedulerOf(cluster).submit(request)}\n}`,
    `queue_batch ${number} || exit`,
  ];
}

function withdrawalSteps(cluster: Cluster, state: ClusterState, numbers: number[]): string[] {
  const queued: [number, Queued][] = [];
  const steps = numbers.flatMap((number) => {
    const batch = at(state.batches, number);
    // A worker, and a pilot that is known to run, see the tombstone and confirm for themselves.
    if (batch.kind === "hand" || allocationNode(number) in state.nodes) return `forestall ${number}`;
    queued.push([number, batch]);
    return [];
  });
  if (queued.length === 0) return steps;
  const cancel = schedulerOf(cluster).cancel(
    queued.map(([, { name }]) => name),
    queued.flatMap(([, { id }]) => id ?? []),
  );
  return [...steps, `cancel() {\n${cancel}\n}`, `cancel_queued ${queued.map(([number]) => number).join(" ")} || exit`];
}

/** One script that sends these batches to a cluster, or withdraws them. It may run any number of times. */
export function orderScript(snapshot: Snapshot, name: string, numbers: number[]): string {
  const { plan, run, tasks } = snapshot;
  const cluster = at(plan.clusters, name);
  const state = at(run.clusters, name);
  const live = tasks.byBatch();
  const position = (task: number) => tasks.get(task).position ?? 0;
  const sends = numbers.flatMap((number) => {
    const batch = at(state.batches, number);
    if (batch.withdrawn) return [];
    const members = (live.get(number) ?? []).sort((a, b) => position(a) - position(b));
    if (batch.kind === "hand") return handSteps(snapshot, state, number, batch, members);
    return queueSteps(snapshot, cluster, number, batch, members);
  });
  const withdrawn = numbers.filter((number) => at(state.batches, number).withdrawn);
  return [
    lean(ledger),
    lean(order),
    sh`ledger=${ledgerOf(run, name)}`,
    `announce_order ${interestIn(snapshot, name).quorum}`,
    ...sends,
    ...withdrawalSteps(cluster, state, withdrawn),
    "exit 0",
  ].join("\n");
}
