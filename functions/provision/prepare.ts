import { shareCommand } from "#schedulers/fleet/scripts";
import { bootstrapScript, locate, openScript } from "#schedulers/folder";
import { onCluster } from "#schedulers/parts";
import { call } from "#services/calls";
import { loadRun } from "#services/runs";
import { bringingSecrets } from "#services/secret-delivery";
import { siteOf } from "#services/sites";
import { stagingSteps } from "#services/staging";
import { ChoreCall, choreIn } from "../chore.ts";
import { step } from "../handler.ts";

/** Makes the run's folder on a cluster, brings its secrets and files and runs its jobs' bootstraps, in one command. */
export const handler = step(ChoreCall, async ({ input, token }, stage) => {
  const snapshot = await loadRun(stage, input.runId);
  const { cluster, state } = choreIn(snapshot, input.chore);
  const bootstrap = bootstrapScript(snapshot, cluster);
  const share = state.defaultBaseDir && `${locate(snapshot, cluster)}\n${shareCommand(state.defaultBaseDir)}`;
  const opening = [`${onCluster(openScript(snapshot, cluster))} </dev/null || exit`];
  const script = [
    ...(await bringingSecrets(stage, snapshot, cluster, opening)),
    ...(share ? [`${onCluster(share)} || exit`] : []),
    ...(await stagingSteps(stage, snapshot, cluster)),
    ...(bootstrap ? ["echo bootstrapping", `${onCluster(bootstrap)} </dev/null`] : []),
  ].join("\n");
  const site = state.site ?? (await siteOf(stage, cluster));
  await call(stage, token, { site, script, environments: [snapshot.run.environment] }, 12 * 3600);
});
