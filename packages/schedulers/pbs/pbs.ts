import { shapeOf } from "#core/plan";
import { adapterOf, isSized } from "./family.ts";

/** OpenPBS and PBS Pro. */
export const pbs = adapterOf({
  title: "PBS",
  positionVariable: "PBS_ARRAY_INDEX",
  historyFlag: "-x",
  limitStatuses: { [-26]: "out-of-memory", [-27]: "out-of-memory", [-28]: "timeout", [-29]: "timeout" },
  numbersNames: false,

  flags(resources, array) {
    const { nodes, ranksPerNode, cpus, gpus, memoryMiB } = shapeOf(resources);
    const chunk = [`select=${nodes}`, `ncpus=${ranksPerNode * cpus}`, `mpiprocs=${ranksPerNode}`, `ompthreads=${cpus}`];
    if (gpus) chunk.push(`ngpus=${gpus}`);
    if (memoryMiB) chunk.push(`mem=${memoryMiB}mb`);
    // A reservation is a queue of its own.
    const queue = resources.reservation ?? resources.partition;
    return [
      ...(isSized(resources) ? ["-l", chunk.join(":")] : []),
      ...(nodes > 1 ? ["-l", "place=scatter"] : []),
      ...(queue ? ["-q", queue] : []),
      ...(resources.qos ? ["-l", `qos=${resources.qos}`] : []),
      // PBS refuses an array that cannot be rerun. A task that starts twice finds its attempt claimed.
      ...(array ? ["-J", array, "-r", "y"] : ["-r", "n"]),
    ];
  },
});
