import { Allocator, type Demand, fits, type Size } from "../allocator.ts";
import { counted } from "../counts.ts";
import { type Cluster, type Job, type Resources, shapeOf } from "../plan.ts";

/** Tasks that found no room. */
export interface Unmet {
  demand: Demand;
  count: number;
}

/** What a job takes on each of its nodes. */
export function sizeOf(resources: Resources): Size {
  const { ranksPerNode, cpus, memoryMiB, gpus } = shapeOf(resources);
  return { cpus: ranksPerNode * cpus, memoryMiB, gpus };
}

/** `capacity` is every node that the cluster can have. */
export function demandOf(job: Job, resources: Resources, capacity: Record<string, Size>): Demand {
  if (!("roles" in job.body)) return { members: Array(shapeOf(resources).nodes).fill(sizeOf(resources)), apart: true };
  const { roles } = job.body;
  const gang = (defaults: Resources): Demand => ({
    members: roles.flatMap((role) => Array(role.count).fill(sizeOf({ ...defaults, ...role.resources }))),
    apart: false,
  });
  // Members that ask for no CPUs get one each where there are enough, and otherwise share.
  return new Allocator(capacity).place(gang({})) ? gang({}) : gang({ cpus: 0 });
}

/** An allocation needs a moment to start and to end. */
export const allocationMarginSeconds = 15;

/** Whether Muster places this job itself, or gives it to the cluster's scheduler. */
export function isPlaced({ scheduler, pack }: Cluster, job: Job, resources: Resources): boolean {
  if (scheduler === "shell") return true;
  if (!pack || !("run" in job.body) || job.mpi || shapeOf(resources).ranks > 1) return false;
  const queue = (r: Resources) => JSON.stringify([r.partition, r.account, r.qos, r.reservation, r.flags]);
  return (
    queue(resources) === queue(pack.resources) &&
    fits(sizeOf(resources), sizeOf(pack.resources)) &&
    (resources.timeSeconds ?? 0) <= pack.resources.timeSeconds - 2 * allocationMarginSeconds
  );
}

export function copies(size: Size, count: number): Record<string, Size> {
  return Object.fromEntries(Array.from({ length: Math.max(0, count) }, (_, n) => [`+${n}`, size]));
}

/** How many empty nodes of a size, up to `most`, the waiting tasks would fill. */
export function nodesWanted(unmet: Unmet[], size: Size, most: number): number {
  const allocator = new Allocator(copies(size, most));
  const slots = unmet.flatMap(({ demand, count }) => allocator.placeMany(demand, count).flat());
  return new Set(slots.map(({ node }) => node)).size;
}

const describeSize = ({ cpus, memoryMiB, gpus }: Size) =>
  [counted(cpus, "CPU"), memoryMiB && `${memoryMiB} MiB`, gpus && counted(gpus, "GPU")].filter(Boolean).join(", ");

export function tooLarge({ members, apart }: Demand, capacity: Record<string, Size>): string {
  const describe = (sizes: Size[], unit: string) =>
    `${counted(sizes.length, unit)} of ${[...new Set(sizes.map(describeSize))].join(" or ")}`;
  return `It needs ${describe(members, apart ? "node" : "member")}, and the cluster has ${describe(Object.values(capacity), "node")}.`;
}
