import { NotFoundError } from "#core/errors";
import { at } from "#core/plan";
import type { Snapshot } from "#core/run/state";
import { signedDelete, signedGet } from "../objects.ts";
import type { Stage } from "../stage.ts";

/** Where a cluster's outputs lie now. Nothing: in the stack's bucket, as far as they were saved. */
export function liveFolder({ plan, run }: Snapshot, cluster: string) {
  if (!Object.hasOwn(plan.clusters, cluster)) throw new NotFoundError(`Run ${run.id} has no cluster ${cluster}.`);
  const { site, workdir, phase, saving, removal, fleet } = at(run.clusters, cluster);
  if (removal === "done") throw new NotFoundError(`The run's folder on ${cluster} has been removed.`);
  const isReleased = at(plan.clusters, cluster).provision && (phase !== "open" || saving?.done || fleet?.headLost);
  return site && workdir && !isReleased ? { site, workdir } : undefined;
}

/** An object that its one reader deletes. */
export async function handOut(stage: Stage, key: string) {
  return { url: await signedGet(stage, key, 3600), release: await signedDelete(stage, key) };
}
