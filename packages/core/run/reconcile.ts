import { groupBy } from "../lists.ts";
import { at, type Cluster } from "../plan.ts";
import { type Failure, failAttempt } from "./attempts.ts";
import { allocationNode, endBatch, withdraw } from "./batches.ts";
import type { QueueRow } from "./reports.ts";
import { numbered, type Queued, type Snapshot } from "./state.ts";

interface Queue {
  at: number;
  rows: QueueRow[];
}

/** A shared file system may show an exit record this long after its job has left the queue. */
const recordGraceMillis = 60_000;

/** Slurm keeps no row, not even in accounting, for a waiting task that is cancelled out of its array. */
const removal: Failure = {
  reason: "cancelled",
  message: "It was taken out of its array before it started, not by Muster.",
};

const isAlive = (row?: QueueRow) => row !== undefined && row.state !== "completed" && row.state !== "failed";

/** What to make of a task that the scheduler no longer runs and that has no final record. Nothing: wait. */
function verdict(row: QueueRow | undefined, exitCode: number | undefined, missingMillis: number): Failure | undefined {
  const { reason = "exit", message } = row ?? {};
  if (row?.state === "failed" && reason !== "exit") return { reason, exitCode: exitCode || undefined, message };
  if (exitCode !== undefined && (row || missingMillis > 0)) {
    return exitCode ? { reason: "exit", exitCode } : { reason: "lost", message: "It was told to stop." };
  }
  if (row?.state === "failed" && missingMillis > 0) return { reason, exitCode: row.exitCode, message };
  if (missingMillis >= recordGraceMillis)
    return { reason: "lost", message: "It left the queue without an exit record." };
  return undefined;
}

function reconcileTasks(snapshot: Snapshot, numbers: number[], { at: askedAt, rows }: Queue, now: number): void {
  const { tasks } = snapshot;
  const byPosition = new Map(rows.toReversed().flatMap((row) => row.positions.map((n) => [n, row] as const)));
  for (const number of numbers) {
    const { position = 0, state, missingSince, exitCode } = tasks.get(number);
    const row = byPosition.get(position);
    if (isAlive(row)) {
      if (missingSince !== undefined) tasks.update(number, { missingSince: undefined });
      continue;
    }
    const failure = verdict(row, exitCode, askedAt - (missingSince ?? askedAt));
    const removed = failure?.reason === "lost" && state === "queued" && !row && rows.length > 0;
    if (failure) failAttempt(snapshot, number, removed ? removal : failure, now);
    else if (missingSince === undefined) tasks.update(number, { missingSince: askedAt });
  }
}

/** Two replies in a row must agree before a batch is given up: partitions come back, and submits land late. */
function confirmed(batch: Queued, doubted: boolean, askedAt: number): boolean {
  batch.doubtedAt = doubted ? (batch.doubtedAt ?? askedAt) : undefined;
  return askedAt > (batch.doubtedAt ?? askedAt);
}

/** Holds the run's batches against a reply of the scheduler. Absence from the queue is never success. */
export function reconcile(snapshot: Snapshot, cluster: Cluster, queue: Queue, now: number): void {
  const state = at(snapshot.run.clusters, cluster.name);
  const live = snapshot.tasks.byBatch();
  const byName = groupBy(queue.rows, ({ name }) => name);

  for (const [number, batch] of numbered(state.batches)) {
    const started = allocationNode(number) in state.nodes;
    // An order confirms a withdrawal, but that of a running allocation is left to its pilot, which may have died.
    if (batch.kind === "hand" || (batch.withdrawn && !started) || (batch.receivedAt ?? Infinity) >= queue.at) continue;
    const rows = byName.get(batch.name) ?? [];
    const numbers = live.get(number) ?? [];
    batch.id ??= rows[0]?.id;
    if (rows.length > 0) batch.waits = rows.find(({ state }) => state === "waiting" || state === "hopeless")?.message;
    const hopeless = rows.find(({ state }) => state === "hopeless");
    const unheardOf = !batch.id && numbers.every((task) => snapshot.tasks.get(task).state === "queued");
    const ended = batch.kind === "allocation" && !rows.some(isAlive);

    if (confirmed(batch, hopeless !== undefined || unheardOf || ended, queue.at)) {
      const failure = { reason: "refused", message: hopeless?.message ?? rows[0]?.message } as const;
      const unlucky = rows.some(({ reason }) => reason === "node-failure" || reason === "preempted");
      if (started) endBatch(snapshot, state, number, now, { reason: "node-failure", message: "Its allocation ended." });
      else if (unheardOf || (ended && unlucky)) withdraw(batch, "pending");
      else if (batch.kind === "array") withdraw(batch, "refused", failure.message);
      else {
        // An allocation that cannot start would be asked for again and again.
        state.failure ??= {
          ...failure,
          message: `The allocation for packed jobs did not start. ${failure.message ?? ""}`,
        };
        withdraw(batch, "pending");
      }
    } else if (!unheardOf) reconcileTasks(snapshot, numbers, { at: queue.at, rows }, now);
  }
}
