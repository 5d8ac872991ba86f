import { at, type Cluster, jobOfTask, shapeOf } from "../plan.ts";
import { failAttempt, takeBack } from "./attempts.ts";
import { allocationNode, endBatch } from "./batches.ts";
import { allocationMarginSeconds, sizeOf } from "./demands.ts";
import { logPath } from "./logs.ts";
import { reconcile } from "./reconcile.ts";
import type { NodeRecord, Report, SubmitOutcome } from "./reports.ts";
import type { Queued, Snapshot } from "./state.ts";
import { isLive } from "./tasks.ts";

type Of<Kind> = Extract<NodeRecord, { kind: Kind }>;

/** Records from different hosts arrive in any order, but mean something only in this one. */
const order: NodeRecord["kind"][] = ["receipt", "taken", "start", "end", "returned", "free", "done"];
const mostTails = 20;
/** How long to wait out a refusal that may or may not be about a passing limit. */
const vaguePatienceMillis = 3_600_000;

function recordSubmit(
  snapshot: Snapshot,
  cluster: Cluster,
  number: number,
  batch: Queued,
  submit: SubmitOutcome,
  now: number,
) {
  const state = at(snapshot.run.clusters, cluster.name);
  const { pressure } = state;
  if (submit.outcome === "unknown") {
    batch.waits = batch.id ? batch.waits : `It is not yet known whether the scheduler took it: ${submit.message}`;
  } else if (submit.outcome === "accepted") {
    Object.assign(batch, { id: submit.id, waits: undefined });
    state.message = submit.warning ?? state.message;
    const size = (pressure?.size ?? Infinity) * 2;
    state.pressure = pressure && size < (state.maxArray ?? 1) ? { ...pressure, since: now, size } : undefined;
  } else if (submit.outcome === "refused" || (submit.vague && now - (pressure?.since ?? now) > vaguePatienceMillis)) {
    const failure = { reason: "refused", message: submit.message } as const;
    if (batch.kind === "allocation") state.failure ??= failure;
    endBatch(snapshot, state, number, now, failure);
  } else {
    const tried = snapshot.tasks.where((task) => task.batch === number && isLive(task)).length;
    const smaller = submit.limit && tried > 1;
    const size = Math.max(1, smaller ? Math.floor(tried / 2) : tried);
    const until = smaller ? now : now + cluster.periodSeconds * 1000;
    state.pressure = { since: pressure?.since ?? now, until, size, message: submit.message };
    endBatch(snapshot, state, number, now);
  }
}

function recordEnd(snapshot: Snapshot, cluster: Cluster, record: Of<"end">): void {
  const { plan, run, tasks } = snapshot;
  const state = at(run.clusters, cluster.name);
  const batch = at(state.batches, record.batch);
  const { task: number, cause, exitCode, message, tail } = record;
  const job = jobOfTask(plan, number);
  if (batch.kind === "hand") {
    const millis = record.at - (tasks.get(number).startedAt ?? record.at);
    state.taskMillis = Math.round(0.8 * (state.taskMillis ?? millis) + 0.2 * millis);
  }
  if (cause === "success") {
    tasks.update(number, { state: "succeeded", exitCode, endedAt: record.at });
    return;
  }

  const kept = run.tails[job.name];
  const hasRoom = kept ? tasks.get(kept.task).state !== "failed" : Object.keys(run.tails).length < mostTails;
  if (tail && hasRoom) run.tails[job.name] = { task: number, text: tail };
  // A program may answer the loss of a child, to the memory limit or with another node, with an ordinary exit code.
  const mayLoseChild = job.retry?.memoryMiB || !("run" in job.body) || shapeOf(job.resources).ranks > 1;
  const doubtful = cause === "signal" || (batch.kind === "array" && cause === "exit" && mayLoseChild);
  if (doubtful) tasks.update(number, { state: "running", exitCode });
  else if (cause !== "cancelled" || batch.withdrawn?.as !== "pending") {
    // A task that spans nodes exits with an error of its own when one of them goes.
    const slots = batch.kind === "hand" && cause !== "cancelled" ? batch.lanes.flat() : [];
    const lost = slots.map(({ node }) => state.nodes[node]?.lost).find(Boolean);
    failAttempt(snapshot, number, lost ?? { reason: cause, exitCode, message }, record.at);
  }
}

function apply(
  snapshot: Snapshot,
  cluster: Cluster,
  record: NodeRecord,
  live: Map<number, number[]>,
  now: number,
): void {
  const { run, tasks } = snapshot;
  const state = at(run.clusters, cluster.name);
  const batch = state.batches[record.batch];
  if (!batch) return;
  batch.receivedAt ??= record.at;
  batch.trouble = undefined;
  const isOwn = (number: number) => tasks.get(number).batch === record.batch && isLive(tasks.get(number));

  switch (record.kind) {
    case "receipt":
      if (batch.kind !== "hand") recordSubmit(snapshot, cluster, record.batch, batch, record.submit, now);
      return;
    case "taken":
      if (batch.kind !== "allocation" || batch.withdrawn || !cluster.pack) return;
      state.nodes[allocationNode(record.batch)] ??= {
        ...sizeOf(cluster.pack.resources),
        state: "ready",
        host: record.host,
        startedAt: record.at,
        expiresAt: record.at + (cluster.pack.resources.timeSeconds - allocationMarginSeconds) * 1000,
      };
      return;
    case "start": {
      const { node = record.host, position } = tasks.get(record.task);
      if (!isOwn(record.task) || tasks.get(record.task).startedAt) return;
      const log = logPath(cluster.name, run.generation, record.batch, position);
      tasks.update(record.task, { state: "running", startedAt: record.at, node, log });
      return;
    }
    case "end":
      if (isOwn(record.task)) recordEnd(snapshot, cluster, record);
      return;
    case "returned":
      for (const number of live.get(record.batch) ?? []) {
        const { position = 0 } = tasks.get(number);
        if (position >= record.from && position < record.to && isOwn(number)) takeBack(snapshot, number);
      }
      return;
    case "free":
      if (batch.kind === "hand" && batch.lanes[record.lane]) batch.lanes[record.lane] = [];
      return;
    case "done": {
      const restarted = { reason: "node-failure", message: "Its node restarted." } as const;
      endBatch(
        snapshot,
        state,
        record.batch,
        now,
        record.crashed ? restarted : undefined,
        live.get(record.batch) ?? [],
      );
    }
  }
}

/** Takes in what a cluster reports. The cursor moves in the same change, so a lost reply costs nothing. */
export function recordReport(snapshot: Snapshot, name: string, report: Report, now: number): void {
  const cluster = at(snapshot.plan.clusters, name);
  const state = at(snapshot.run.clusters, name);
  if (state.phase !== "open" || report.cursor < state.cursor) return;
  if (state.unreachable?.part === "head") {
    state.unreachable = undefined;
    for (const batch of Object.values(state.batches)) batch.sentAt = undefined;
  }
  if (report.cursor > state.cursor) {
    state.cursor = report.cursor;
    const live = snapshot.tasks.byBatch();
    // An allocation's end comes after that of the hands in it, which have higher numbers.
    const rank = (a: NodeRecord, b: NodeRecord) => order.indexOf(a.kind) - order.indexOf(b.kind) || b.batch - a.batch;
    for (const record of report.records.toSorted(rank)) apply(snapshot, cluster, record, live, now);
  }

  const { queue } = report;
  if (!queue || queue.at <= state.queueAt) return;
  state.queueAt = queue.at;
  if ("error" in queue) {
    state.unreachable = { since: state.unreachable?.since ?? now, message: queue.error, part: "scheduler" };
  } else {
    state.unreachable = undefined;
    reconcile(snapshot, cluster, queue, now);
  }
}

/** Silence changes no task. */
export function recordSilence({ run }: Snapshot, name: string, message: string, now: number): void {
  const state = at(run.clusters, name);
  if (state.phase === "open") state.unreachable = { since: state.unreachable?.since ?? now, message, part: "head" };
}

/** The order will be sent again. Until it gets through, the batches that wait for it say why. */
export function recordFailedOrder({ run }: Snapshot, name: string, message: string): void {
  for (const batch of Object.values(run.clusters[name]?.batches ?? {})) {
    if (batch.receivedAt === undefined || batch.withdrawn) batch.trouble = message.slice(-300);
  }
}
