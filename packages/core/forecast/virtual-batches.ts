import { at } from "../plan.ts";
import type { NodeRecord } from "../run/reports.ts";
import type { Batch, Snapshot } from "../run/state.ts";

interface Span {
  task: number;
  start: number;
  end: number;
}

/**
 * Runs tasks in their order on lanes, as a worker or a throttled array does: each on the lane that is free first,
 * unless it follows the task before it, or all before it.
 */
function schedule({ tasks }: Snapshot, numbers: number[], lanes: number[], millisOf: (task: number) => number): Span[] {
  let lane = 0;
  return numbers.map((task) => {
    const { follows } = tasks.get(task);
    if (follows === "all") lane = lanes.indexOf(Math.max(...lanes));
    else if (!follows) lane = lanes.indexOf(Math.min(...lanes));
    const start = at(lanes, lane);
    lanes[lane] = start + millisOf(task);
    return { task, start, end: at(lanes, lane) };
  });
}

/** What a cluster with no other users and no faults would report of a batch that reaches it at `start`. */
export function recordsOf(
  snapshot: Snapshot,
  [number, batch]: [number, Batch],
  numbers: number[],
  start: number,
  millisOf: (task: number) => number,
): NodeRecord[] {
  const { tasks } = snapshot;
  const accepted: NodeRecord = { kind: "receipt", batch: number, at: start, submit: { outcome: "accepted", id: "0" } };
  if (batch.kind === "allocation") return [accepted, { kind: "taken", batch: number, at: start, host: "" }];

  const ordered = numbers.toSorted((a, b) => (tasks.get(a).position ?? 0) - (tasks.get(b).position ?? 0));
  const width = batch.kind === "hand" ? batch.lanes.length : batch.throttle;
  const lanes = Array<number>(width ?? 0).fill(start);
  const spans = width
    ? schedule(snapshot, ordered, lanes, millisOf)
    : ordered.map((task) => ({ task, start, end: start + millisOf(task) }));
  const records = spans.flatMap(({ task, start, end }): NodeRecord[] => [
    { kind: "start", batch: number, at: start, task, attempt: 1, host: "" },
    { kind: "end", batch: number, at: end, task, attempt: 1, exitCode: 0, cause: "success" },
  ]);
  if (batch.kind !== "hand") return [accepted, ...records];
  const frees = lanes.map((at, lane): NodeRecord => ({ kind: "free", batch: number, at, lane }));
  return [...records, ...frees, { kind: "done", batch: number, at: Math.max(...lanes), crashed: false }];
}
