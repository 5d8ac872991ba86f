import { at } from "../plan.ts";
import { dependantsOf } from "./graph.ts";
import { numbered, type Snapshot } from "./state.ts";

/** What a run wants to hear of a cluster. */
export interface Interest {
  /** This many ends of queued tasks may unblock something; fewer are gathered for a while. */
  quorum: number;
  /** Something waits for the scheduler's next word, whether or not that changes. */
  eager: boolean;
  /** The scheduler's ids of batches with tasks that it has stopped listing. */
  missing: string[];
}

export function interestIn({ plan, run, tasks }: Snapshot, cluster: string): Interest {
  const state = at(run.clusters, cluster);
  const live = tasks.byBatch();
  const interest: Interest = { quorum: tasks.count, eager: false, missing: [] };
  const liveByJob = new Map<number, number>();
  for (const [number, batch] of numbered(state.batches)) {
    if (batch.kind === "hand") continue;
    const members = (live.get(number) ?? []).map((task) => tasks.get(task));
    const missing = members.some((task) => task.missingSince !== undefined);
    if (missing && batch.id) interest.missing.push(batch.id);
    interest.eager ||= missing || batch.doubtedAt !== undefined || members.some((task) => task.exitCode !== undefined);
    interest.eager ||= batch.receivedAt !== undefined && batch.id === undefined;
    if (batch.job !== undefined) liveByJob.set(batch.job, (liveByJob.get(batch.job) ?? 0) + members.length);
  }

  const heldBack = state.pressure !== undefined || at(plan.clusters, cluster).maxQueued !== undefined;
  for (const [index, count] of liveByJob) {
    const { firstTask, taskCount, maxParallel } = at(plan.jobs, index);
    const partnered = dependantsOf(plan, index).some((next) => at(plan.jobs, next).each === index);
    // Where more tasks wait for room, the queue is topped up well before it runs dry.
    const refill = heldBack || tasks.tally(firstTask, taskCount).pending;
    const enough = refill ? Math.ceil(count / 10) : count;
    interest.quorum = Math.min(
      interest.quorum,
      partnered ? 1 : enough,
      refill && maxParallel ? Math.max(1, count - maxParallel) : count,
    );
  }
  return { ...interest, quorum: Math.max(1, interest.quorum) };
}
