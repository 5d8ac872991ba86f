import { ConflictError } from "#core/errors";
import { at } from "#core/plan";
import { wantsOf } from "#core/results/wants";
import { ledgerOf } from "#schedulers/folder";
import { onCluster } from "#schedulers/parts";
import { listScript } from "#schedulers/results/listing";
import { sh } from "#schedulers/shell-text";
import { call } from "#services/calls";
import { resolveToken } from "#services/machines";
import { loadRun } from "#services/runs";
import { ChoreCall, choreIn } from "../chore.ts";
import { step } from "../handler.ts";

/** Has the cluster list and measure the files that are to leave it. */
export const handler = step(ChoreCall, async ({ input, token }, stage) => {
  const snapshot = await loadRun(stage, input.runId);
  const { chore, state } = choreIn(snapshot, input.chore);
  if (state.fleet?.headLost) throw new ConflictError(`The head of ${chore.cluster} has gone.`);
  if (chore.action === "bring") return resolveToken(stage, token);
  // Tasks that were cut off by the cluster's deadline may still be running.
  const stop = onCluster(sh`: >${`${ledgerOf(snapshot.run, chore.cluster)}/closed`}`);
  const list = listScript(at(state, "workdir"), wantsOf(snapshot, chore));
  const script = chore.action === "save" && state.failure ? `${stop} </dev/null\n${list}` : list;
  await call(stage, token, { site: at(state, "site"), script, environments: [snapshot.run.environment] }, 12 * 3600);
});
