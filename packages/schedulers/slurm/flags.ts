import { type Resources, type Role, shapeOf } from "#core/plan";
import type { BatchRequest } from "../scheduler.ts";

/**
 * sbatch's flags for each component of a batch. Roles that differ in size make a heterogeneous job, a component each.
 * An array cannot be heterogeneous. Where a batch is `uniform`, every member gets what the largest needs.
 */
export function componentsOf({ job, resources, size }: BatchRequest, uniform = size > 1): string[][] {
  if (!job || !("roles" in job.body)) return [[...sizeFlags(resources), ...queueFlags(resources)]];
  const { roles } = job.body;
  const alike = new Set(roles.map((role) => JSON.stringify(role.resources))).size === 1;
  const groups = alike || uniform ? [roles] : roles.map((role) => [role]);
  return groups.map((group) => [...memberFlags(group, resources), ...queueFlags(resources)]);
}

function sizeFlags({ nodes, ranks, ranksPerNode, cpus, gpus, memoryMiB }: Resources): string[] {
  return options({
    nodes,
    ntasks: ranks,
    "ntasks-per-node": ranksPerNode,
    "cpus-per-task": cpus,
    gres: gpus && `gpu:${gpus}`,
    mem: memoryMiB && `${memoryMiB}M`,
  });
}

/** A member is one Slurm task, so that members may share a node. The job's memory is a floor, which retries raise. */
function memberFlags(roles: Role[], { memoryMiB: floorMiB = 0 }: Resources): string[] {
  const largest = (key: "cpus" | "gpus" | "memoryMiB") => Math.max(...roles.map((r) => shapeOf(r.resources)[key]));
  const memoryMiB = Math.max(largest("memoryMiB"), floorMiB);
  return options({
    ntasks: roles.reduce((members, role) => members + role.count, 0),
    "cpus-per-task": largest("cpus"),
    "gpus-per-task": largest("gpus"),
    "mem-per-cpu": memoryMiB && `${Math.ceil(memoryMiB / largest("cpus"))}M`,
  });
}

function queueFlags({ timeSeconds, partition, account, qos, reservation, flags = [] }: Resources): string[] {
  const minutes = timeSeconds && Math.ceil(timeSeconds / 60);
  return [...options({ time: minutes, partition, account, qos, reservation }), ...flags];
}

/** Zero is left out: to Slurm it means "all of it" or "no limit". */
function options(values: Record<string, string | number | undefined>): string[] {
  return Object.entries(values).flatMap(([option, value]) => (value ? `--${option}=${value}` : []));
}
