import { at, type Cluster } from "../plan.ts";
import { batchName } from "./arrays.ts";
import { allocationNode, withdraw } from "./batches.ts";
import { nodesWanted, sizeOf, type Unmet } from "./demands.ts";
import { numbered, type Snapshot } from "./state.ts";

/** Long enough for a round trip to bring the next job, since a new allocation would have to queue again. */
const idleMillis = 10_000;

/** Asks for allocations while packed tasks wait, and gives back idle ones. Returns when to look again. */
export function keepAllocations(
  { run }: Snapshot,
  cluster: Cluster,
  unmet: Unmet[],
  more: boolean,
  now: number,
): number {
  const { pack } = cluster;
  const state = at(run.clusters, cluster.name);
  if (!pack) return Infinity;
  const allocations = numbered(state.batches).filter(([, batch]) => batch.kind === "allocation" && !batch.withdrawn);
  let wanted = nodesWanted(unmet, sizeOf(pack.resources), pack.allocations);
  let room = pack.allocations;
  let wakeAt = Infinity;

  for (const [number, batch] of allocations) {
    const node = state.nodes[allocationNode(number)];
    const queued = node === undefined;
    const idleUntil = (node?.idleSince ?? Infinity) + idleMillis;
    // One that stands idle while tasks wait has too little time left for them.
    const useless = queued ? wanted === 0 && !more : node.idleSince !== undefined && (wanted > 0 || !more);
    if (useless || now >= idleUntil) {
      withdraw(batch, "pending");
      if (node) node.state = "stopping";
      continue;
    }
    room--;
    if (queued) wanted--;
    wakeAt = Math.min(wakeAt, idleUntil);
  }

  if (state.pressure && now < state.pressure.until) return wakeAt;
  for (let count = Math.min(wanted, room); count > 0; count--) {
    const number = ++run.serial;
    state.batches[number] = { kind: "allocation", name: batchName(cluster, run, "pack", number), spared: true };
  }
  return wakeAt;
}
