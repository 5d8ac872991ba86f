import { at, type Cluster } from "#core/plan";
import { pbs } from "./pbs/pbs.ts";
import { torque } from "./pbs/torque.ts";
import { withPrometheus } from "./prometheus.ts";
import type { Scheduler } from "./scheduler.ts";
import { slurm } from "./slurm/slurm.ts";

export const adapters: Record<string, Scheduler> = { slurm, pbs, torque };

/** The adapter of a cluster that has a batch scheduler. */
export function schedulerOf({ scheduler, prometheus }: Cluster): Scheduler {
  const adapter = at(adapters, scheduler);
  return prometheus ? withPrometheus(adapter, prometheus) : adapter;
}
