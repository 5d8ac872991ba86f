import { revertScript } from "#schedulers/folder";
import { removalScript } from "#schedulers/leftovers";
import { onCluster } from "#schedulers/parts";
import { thenDropSecrets } from "#schedulers/secrets";
import { call } from "#services/calls";
import { resolveToken } from "#services/machines";
import { loadRun } from "#services/runs";
import { siteOf } from "#services/sites";
import { ChoreCall, choreIn } from "../chore.ts";
import { step } from "../handler.ts";

/** Runs the jobs' reverts on the head, whatever became of the jobs, and removes their secrets or the folder. */
export const handler = step(ChoreCall, async ({ input, token }, stage) => {
  const snapshot = await loadRun(stage, input.runId);
  const { cluster, state } = choreIn(snapshot, input.chore);
  const revert = state.removal
    ? removalScript(snapshot, cluster)
    : thenDropSecrets(revertScript(snapshot, cluster), snapshot, cluster);
  const neverReached = !state.removal && state.controller === undefined && (state.failure || cluster.provision);
  if (!revert || neverReached || state.fleet?.headLost) return resolveToken(stage, token);
  const site = state.site ?? (await siteOf(stage, cluster));
  const script = `${onCluster(revert)} </dev/null`;
  await call(stage, token, { site, script, environments: [snapshot.run.environment] }, 3600);
});
