import { at, type Cluster } from "../plan.ts";
import type { Ready } from "./graph.ts";
import { numbered, type Run, type Snapshot } from "./state.ts";

/** Keeps a run's document small and one order short, however many jobs are ready. */
const mostArrays = 500;

/** Ends in the run's id and the batch's number, so it is unique, and a reply needs nothing else to be understood. */
export function batchName(cluster: Cluster, run: Run, label: string, number: number): string {
  const stem = `${cluster.jobPrefix ?? ""}${label}`.replace(/[^\w.-]/g, "_").slice(0, 40);
  return `${/^[A-Za-z]/.test(stem) ? "" : "m"}${stem}.${run.id}.${number}`;
}

/** Puts each job's ready tasks into arrays for the scheduler, as far as its limits and the user's allow. */
export function enqueue({ run, tasks }: Snapshot, cluster: Cluster, ready: Ready[], now: number): void {
  const state = at(run.clusters, cluster.name);
  const { pressure, maxArray = 1 } = state;
  const batches = numbered(state.batches).filter(([, batch]) => batch.kind === "array");
  // Under pressure one batch at a time finds out how much gets in.
  if (pressure && (now < pressure.until || batches.some(([, batch]) => batch.receivedAt === undefined))) return;

  const live = tasks.byBatch();
  const inUse = new Map<number | undefined, number>();
  let room = cluster.maxQueued ?? Infinity;
  let arraysLeft = pressure ? 1 : mostArrays - batches.length;
  for (const [number, batch] of batches) {
    const size = live.get(number)?.length ?? 0;
    room -= size;
    inUse.set(batch.job, (inUse.get(batch.job) ?? 0) + Math.min(size, ("throttle" in batch && batch.throttle) || size));
  }

  for (const { job, index, tasks: waiting } of ready) {
    let allowed = (job.maxParallel ?? Infinity) - (inUse.get(index) ?? 0);
    let rest = waiting;
    while (rest.length > 0 && allowed > 0 && room > 0 && arraysLeft > 0) {
      // A throttle cannot be raised later, so only a job with nothing in the queue gets more tasks than may run.
      const most = Math.min(
        maxArray,
        room,
        pressure?.size ?? Infinity,
        allowed === job.maxParallel ? Infinity : allowed,
      );
      const { memoryMiB, timeSeconds } = tasks.get(at(rest, 0));
      const members = rest
        .filter((number) => tasks.get(number).memoryMiB === memoryMiB && tasks.get(number).timeSeconds === timeSeconds)
        .slice(0, most);
      const batch = ++run.serial;
      state.batches[batch] = {
        kind: "array",
        name: batchName(cluster, run, job.name, batch),
        job: index,
        throttle: members.length > allowed ? allowed : undefined,
        spared: job.when !== "success",
      };
      for (const [position, number] of members.entries()) {
        tasks.update(number, { state: "queued", batch, position, queuedAt: now });
      }
      rest = rest.filter((number) => tasks.get(number).state === "pending");
      allowed -= members.length;
      room -= members.length;
      arraysLeft--;
    }
  }
}
