import { at } from "../plan.ts";
import { type Failure, failAttempt, takeBack } from "./attempts.ts";
import { type Batch, type ClusterState, numbered, type Snapshot } from "./state.ts";
import { isLive, type Task } from "./tasks.ts";

/** The node that a packed allocation is once it runs. */
export const allocationNode = (batch: number) => `pack-${batch}`;

export function withdraw(batch: Batch, as: NonNullable<Batch["withdrawn"]>["as"], message?: string): void {
  if (batch.withdrawn) return;
  batch.withdrawn = { as, message };
  batch.sentAt = undefined;
}

/** What becomes of a task that its batch leaves without an end. Nothing: it has not started, and waits again. */
function fateOf({ withdrawn }: Batch, started: boolean): Failure | undefined {
  if (withdrawn && withdrawn.as !== "pending") return { reason: withdrawn.as, message: withdrawn.message };
  return started ? { reason: "lost", message: "It ended without leaving an exit record." } : undefined;
}

/**
 * Nothing more will come of a batch. `failure` is for all its live tasks, where it is not known which had started.
 * `members` saves a search of the whole run.
 */
export function endBatch(
  snapshot: Snapshot,
  state: ClusterState,
  number: number,
  now: number,
  failure?: Failure,
  members?: number[],
): void {
  const batch = state.batches[number];
  if (!batch) return;
  delete state.batches[number];
  const { tasks } = snapshot;
  const isLeft = (task: Task) => task.batch === number && isLive(task);
  for (const task of members?.filter((member) => isLeft(tasks.get(member))) ?? tasks.where(isLeft)) {
    const cancelled = batch.withdrawn?.as === "cancelled";
    const fate = (cancelled ? undefined : failure) ?? fateOf(batch, tasks.get(task).state === "running");
    if (fate) failAttempt(snapshot, task, fate, now);
    else takeBack(snapshot, task);
  }
  if (batch.kind === "allocation") loseNode(snapshot, state, allocationNode(number), now, failure);
}

/** A node has gone, and its tasks go elsewhere. Without `failure`, its workers are known to have told all. */
export function loseNode(snapshot: Snapshot, state: ClusterState, name: string, now: number, failure?: Failure): void {
  const node = state.nodes[name];
  if (!node || node.state === "gone") return;
  Object.assign(node, { state: "gone", endedAt: now });
  for (const [number, batch] of numbered(state.batches)) {
    if (batch.kind !== "hand" || !batch.lanes.flat().some((slot) => slot.node === name)) continue;
    // The rest of a job that spans nodes is still running, and must end before its retry starts.
    if (batch.node === name) endBatch(snapshot, state, number, now, failure);
    else withdraw(batch, "pending");
  }
}

/** A cluster could not be opened, or its head has gone. Its tasks that could have run now fail, and the rest later. */
export function loseCluster(snapshot: Snapshot, cluster: string, failure: Failure, now: number): void {
  const state = at(snapshot.run.clusters, cluster);
  state.failure ??= failure;
  for (const [number] of numbered(state.batches)) endBatch(snapshot, state, number, now, failure);
}
