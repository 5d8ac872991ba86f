import type { Size } from "#core/allocator";
import { InputError } from "#core/errors";
import { headTypes, leastOf, sizeByName, workerTypes } from "#core/fleet/instance-types";
import type { Cluster, Plan } from "#core/plan";
import { sizeOf } from "#core/run/demands";
import { deployedApi } from "../connection.ts";
import { thisMachine } from "../reading.ts";

/** In milliseconds. The local figures were measured; those for AWS are guesses. */
const paces = {
  local: { roundTrip: 100, boot: 500, queue: 2000 },
  deployed: { roundTrip: 3000, boot: 120_000, queue: 2000 },
};

const unknownCpus = 8;

function sizeOfTypes(types: string[]): Size {
  return leastOf(
    types.map((type) => {
      const size = sizeByName(type);
      if (!size) throw new InputError(`${type} is not an EC2 instance type.`);
      return size;
    }),
  );
}

const isHere = ({ ssh, instance }: Cluster) => !ssh && !instance && !deployedApi();

/** A remote machine's size is not known without asking it, so it is taken to hold the largest of its jobs. */
function sizeOfHead(plan: Plan, cluster: Cluster): Size {
  if (isHere(cluster)) return thisMachine();
  const sizes = plan.jobs.filter((job) => job.cluster === cluster.name).map((job) => sizeOf(job.resources));
  const most = (key: keyof Size, least: number) => sizes.reduce((a, size) => Math.max(a, size[key]), least);
  return { cpus: most("cpus", unknownCpus), memoryMiB: Infinity, gpus: most("gpus", 0) };
}

function sizesOf(plan: Plan, cluster: Cluster) {
  const { provision } = cluster;
  if (provision) return { head: sizeOfTypes(headTypes(provision)), worker: sizeOfTypes(workerTypes(provision)) };
  const head = sizeOfHead(plan, cluster);
  return { head, worker: head };
}

function noteOn(plan: Plan, cluster: Cluster): string {
  const { name, provision, scheduler } = cluster;
  if (!provision && scheduler !== "shell")
    return `${name} has room for all that is submitted, with no wait in its queue.`;
  const { cpus } = sizesOf(plan, cluster).worker;
  return provision
    ? `${name}'s workers have ${cpus} CPUs each, by their type's name.`
    : `${name} has ${cpus} CPUs free.`;
}

export function assumptionsFor(plan: Plan) {
  return {
    ...(deployedApi() ? paces.deployed : paces.local),
    sizesOf: (cluster: Cluster) => sizesOf(plan, cluster),
    notes: Object.values(plan.clusters).map((cluster) => noteOn(plan, cluster)),
  };
}
