import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { type Plan, taskTotal } from "#core/plan";
import { getObject, putObject } from "./objects.ts";
import { pack, unpack } from "./packing.ts";
import type { Stage } from "./stage.ts";

/** A plan's key is its digest, so one that has been read is never stale. */
const cache = new LRUCache<string, Plan>({
  maxSize: 600_000,
  sizeCalculation: (plan) => 100 + 10 * plan.jobs.length + taskTotal(plan),
});

/** Returns its key. */
export async function storePlan(stage: Stage, plan: Plan): Promise<string> {
  const bytes = pack(plan);
  const key = `plans/${hash("sha256", bytes)}.json.gz`;
  await putObject(stage, key, bytes);
  cache.set(key, plan);
  return key;
}

export async function loadPlan(stage: Stage, key: string): Promise<Plan> {
  const plan = cache.get(key) ?? unpack<Plan>(await getObject(stage, key));
  cache.set(key, plan);
  return plan;
}
