import type { Cluster } from "#core/plan";
import { pbs } from "./pbs/pbs.ts";
import { torque } from "./pbs/torque.ts";
import { withPrometheus } from "./prometheus.ts";
import type { Scheduler } from "./scheduler.ts";
import { slurm } from "./slurm/slurm.ts";

const adapters = { slurm, pbs, torque };

/** The adapter of a cluster that has a batch scheduler. */
export function schedulerOf({ name, scheduler, prometheus }: Cluster): Scheduler {
  if (scheduler === "shell") throw new RangeError(`The cluster ${name} has no batch scheduler`);
  return prometheus ? withPrometheus(adapters[scheduler], prometheus) : adapters[scheduler];
}
