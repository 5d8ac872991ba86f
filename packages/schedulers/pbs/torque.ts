import { shapeOf } from "#core/plan";
import { adapterOf, isSized } from "./family.ts";

export const torque = adapterOf({
  title: "Torque",
  positionVariable: "PBS_ARRAYID",
  historyFlag: "",
  limitStatuses: { [-10]: "out-of-memory", [-11]: "timeout", [-12]: "timeout" },
  numbersNames: true,

  flags(resources, array) {
    const { nodes, ranksPerNode, cpus, gpus, memoryMiB } = shapeOf(resources);
    const { partition, qos, reservation } = resources;
    const sized = isSized({ ...resources, memoryMiB: undefined });
    const limits = [
      sized && `nodes=${nodes}:ppn=${ranksPerNode * cpus}${gpus ? `:gpus=${gpus}` : ""}`,
      // Torque's `mem` is for the whole job.
      memoryMiB && `mem=${memoryMiB * nodes}mb`,
      qos && `qos=${qos}`,
      reservation && `advres=${reservation}`,
    ];
    return [
      ...limits.flatMap((limit) => (limit ? ["-l", limit] : [])),
      ...(partition ? ["-q", partition] : []),
      ...(array ? ["-t", array] : []),
      ...["-r", "n"],
    ];
  },
});
