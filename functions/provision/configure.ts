import { startingNodes } from "#core/fleet/boot";
import { nodesIn } from "#core/fleet/nodes";
import { at } from "#core/plan";
import { configureCommand } from "#schedulers/fleet/scripts";
import { call } from "#services/calls";
import { nodesOfRun } from "#services/fleet/registry";
import { resolveToken } from "#services/machines";
import { loadRun } from "#services/runs";
import { ChoreCall, choreIn } from "../chore.ts";
import { step } from "../handler.ts";

/**
 * Gives the head the table of its nodes, in one command however many there are. The command waits for the nodes that
 * are starting: briefly at first, and longer the slower they have been.
 */
export const handler = step(ChoreCall, async ({ input, token }, stage) => {
  const snapshot = await loadRun(stage, input.runId);
  const { chore, state } = choreIn(snapshot, input.chore);
  if (state.fleet?.headLost) return resolveToken(stage, token);

  const cpus = new Map(
    nodesIn(state, "starting", "ready").map(([, node]) => [node.instanceId, node.lost ? undefined : node.cpus]),
  );
  const members = (await nodesOfRun(stage, input.runId)).flatMap((node) => {
    const count = cpus.get(node.instanceId);
    return count === undefined ? [] : { ...node, cpus: count };
  });
  const awaited = startingNodes(state, chore).flatMap(([, node]) => (node.lost ? [] : node));
  const age = (Date.now() - (awaited[0]?.startedAt ?? Date.now())) / 1000;
  const patience = Math.round(Math.min(60, 3 + age / 4));
  const ids = awaited.map((node) => at(node, "instanceId"));
  const script = configureCommand(snapshot.run.version, members, ids, patience);
  await call(stage, token, { site: at(state, "site"), script }, patience + 60);
});
