import type { z } from "zod";
import type { Resources } from "../plan.ts";
import type { Place } from "./reading/place.ts";
import type { ResourceFields } from "./schema/resources.ts";

/** A plan is plain JSON, and spreading one object over another must not erase what the first one set. */
export function defined<Fields extends object>(fields: Fields): Fields {
  const present = {} as Fields;
  for (const key in fields) if (fields[key] !== undefined) present[key] = fields[key];
  return present;
}

export function resourcesOf(fields: z.output<typeof ResourceFields> = {}): Resources {
  const { ranks_per_node: ranksPerNode, memory: memoryMiB, time: timeSeconds, ...same } = fields;
  return { ...same, ...defined({ ranksPerNode, memoryMiB, timeSeconds }) };
}

/** Splits what says how large a task is from what says where and for how long it runs. */
export function split({ nodes, ranks, ranksPerNode, cpus, gpus, memoryMiB, timeSeconds, ...queue }: Resources) {
  return {
    layout: defined({ nodes, ranks, ranksPerNode }),
    size: defined({ cpus, gpus, memoryMiB }),
    limit: defined({ timeSeconds }),
    queue,
  };
}

export function checkLayout({ nodes, ranks, ranksPerNode }: Resources, place: Place): void {
  if (!nodes || !ranks) return;
  if (ranks < nodes)
    place.refuse(`${ranks} ranks cannot fill ${nodes} nodes. ranks is the total, not the number on each node.`);
  else if (ranksPerNode && Math.ceil(ranks / ranksPerNode) !== nodes) {
    place.refuse(
      `${ranks} ranks at ${ranksPerNode} a node take ${Math.ceil(ranks / ranksPerNode)} nodes, not ${nodes}.`,
    );
  }
}
