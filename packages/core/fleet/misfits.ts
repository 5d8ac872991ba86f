import { Allocator, type Size } from "../allocator.ts";
import { at } from "../plan.ts";
import { failAttempt } from "../run/attempts.ts";
import { copies, demandOf, tooLarge } from "../run/demands.ts";
import { walk } from "../run/graph.ts";
import type { Snapshot } from "../run/state.ts";
import { headTakesTasks } from "./instance-types.ts";
import type { Provisioned } from "./nodes.ts";

/**
 * Refuses the ready jobs that no node of an opening cluster could hold, as soon as EC2 has told the sizes. Says whether
 * they were all that it was being opened for.
 */
export function refuseMisfits(
  snapshot: Snapshot,
  { name, provision }: Provisioned,
  { head, worker }: { head: Size; worker: Size },
  now: number,
): boolean {
  if (at(snapshot.run.clusters, name).fleet) return false;
  const capacity = { ...(headTakesTasks(provision) && { head }), ...copies(worker, provision.count) };
  const ready = walk(snapshot, now).ready.filter(({ job }) => job.cluster === name);
  let refused = 0;
  for (const { job, tasks } of ready) {
    const demand = demandOf(job, job.resources, capacity);
    if (new Allocator(capacity).place(demand)) continue;
    const failure = { reason: "refused", message: tooLarge(demand, capacity) } as const;
    for (const task of tasks) failAttempt(snapshot, task, failure, now);
    refused++;
  }
  return refused > 0 && refused === ready.length;
}
