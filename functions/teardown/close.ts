import { changeRun, loadRun } from "#services/runs";
import { leaveWatch } from "#services/watches";
import { ChoreRef, choreIn, messageOf, replyOf } from "../chore.ts";
import { step } from "../handler.ts";

/** Marks a cluster as closed. A revert that failed is reported, and does not change how the jobs ended. */
export const handler = step(ChoreRef, async ({ runId, chore, call, error }, stage) => {
  const { cluster, state: before } = choreIn(await loadRun(stage, runId), chore);
  const reply = await replyOf(stage, { call, error });
  const failure = reply?.exitCode
    ? reply.stderr.trim() || `Closing ${cluster.name} failed with exit code ${reply.exitCode}.`
    : undefined;
  const problem = error ? messageOf(error) : failure;
  if (before.site) await leaveWatch(stage, before.site.instance, runId, cluster.name);

  await changeRun(stage, runId, (snapshot) => {
    const { state } = choreIn(snapshot, chore);
    delete snapshot.run.chores[chore];
    Object.assign(state, { phase: "closed", unreachable: undefined, message: problem ?? state.message });
    if (state.removal && !problem) state.removal = "done";
    for (const node of Object.values(state.nodes))
      Object.assign(node, { state: "gone", endedAt: node.endedAt ?? Date.now() });
  });
});
