import type { Cluster } from "#core/plan";
import type { Snapshot } from "#core/run/state";
import { unpackingScript } from "#schedulers/leftovers";
import { onCluster } from "#schedulers/parts";
import { sh } from "#schedulers/shell-text";
import { signedGet } from "./objects.ts";
import { downloadSteps, restoreSteps } from "./results/arrivals.ts";
import type { Stage } from "./stage.ts";

async function uploadSteps(stage: Stage, snapshot: Snapshot, cluster: Cluster): Promise<string[]> {
  const { upload } = snapshot.plan;
  if (!upload || cluster.files.length === 0) return [];
  const extract = onCluster(unpackingScript(snapshot, cluster, upload));
  return [`(set -o pipefail; ${sh`download ${await signedGet(stage, upload.archive)}`} | ${extract}) || exit`];
}

/** Lines for the instance that fill the run's folder. Each exits if it fails. */
export async function stagingSteps(stage: Stage, snapshot: Snapshot, cluster: Cluster): Promise<string[]> {
  // Saved outputs come last: a job may have changed a file that was copied in.
  const kinds = [uploadSteps, downloadSteps, restoreSteps];
  return (await Promise.all(kinds.map((steps) => steps(stage, snapshot, cluster)))).flat();
}
