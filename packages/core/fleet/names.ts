import type { Provision } from "../plan.ts";

/** Whom jobs run as on an instance. On a local node they run as the stack's owner. */
export const jobUser = "muster";

const numbered = (prefix: string, count: number) => Array.from({ length: count }, (_, n) => `${prefix}-${n + 1}`);

/** The workers that last as long as their cluster. The head has the cluster's own name. */
export function staticWorkers(cluster: string, { minCount }: Provision): string[] {
  return numbered(`${cluster}-st`, minCount);
}

/** The workers that start when work waits. */
export function dynamicWorkers(cluster: string, { count, minCount }: Provision): string[] {
  return numbered(`${cluster}-dy`, count - minCount);
}
