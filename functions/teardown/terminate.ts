import { z } from "zod";
import { at } from "#core/plan";
import { loseNode } from "#core/run/batches";
import { retryingTeardown } from "#core/run/chores";
import type { Snapshot } from "#core/run/state";
import { announceFailingTeardown } from "#services/events";
import { type Instance, listInstances, terminate, unlistedMillis } from "#services/fleet/instances";
import { deletePlacementGroup } from "#services/fleet/placement-groups";
import { moveNodes } from "#services/fleet/registry";
import { changeRun, loadRun } from "#services/runs";
import type { Stage } from "#services/stage";
import { leaveWatch } from "#services/watches";
import { ChoreRef, choreIn } from "../chore.ts";
import { logger, step } from "../handler.ts";

const Input = ChoreRef.extend({ confirm: z.object({ waitSeconds: z.int() }).optional() });

function doomedNodes(snapshot: Snapshot, number: number) {
  const { chore, state } = choreIn(snapshot, number);
  return Object.entries(state.nodes).filter(([name]) => !("nodes" in chore) || chore.nodes.includes(name));
}

/** Terminates what a chore is to end, and gives whether EC2 confirms it. A closing cluster's tags count too. */
async function terminateAll(stage: Stage, snapshot: Snapshot, number: number): Promise<boolean> {
  const { chore, cluster } = choreIn(snapshot, number);
  const owner = { runId: snapshot.run.id, generation: snapshot.run.generation, cluster: cluster.name };
  const nodes = doomedNodes(snapshot, number).map(([, node]) => node);
  const known = nodes.flatMap(({ instanceId }) => instanceId ?? []);
  const young = nodes.flatMap(
    ({ instanceId, startedAt }) => (Date.now() - startedAt < unlistedMillis && instanceId) || [],
  );
  const survivors = (listed: Instance[], ...ended: string[]) => [
    ...listed.flatMap(({ id, state }) =>
      !ended.includes(state) && (chore.action === "close" || known.includes(id)) ? id : [],
    ),
    ...young.filter((id) => !listed.some((instance) => instance.id === id)),
  ];

  await moveNodes(stage, owner.runId, known, "terminating");
  await terminate(stage, survivors(await listInstances(stage, owner), "terminated", "shutting-down"));
  if (survivors(await listInstances(stage, owner), "terminated").length > 0) return false;
  await moveNodes(stage, owner.runId, known, "terminated");
  if (chore.action === "close" && cluster.provision?.placementGroup) await deletePlacementGroup(stage, owner);
  return true;
}

/** Ends a cluster's nodes, or some of its workers. It is called until it answers that there is nothing to wait for. */
export const handler = step(Input, async ({ runId, chore: number, confirm }, stage) => {
  const { chore, cluster, state } = choreIn(await loadRun(stage, runId), number);
  if (chore.action === "close" && state.site) await leaveWatch(stage, state.site.instance, runId, cluster.name);
  const snapshot = await changeRun(stage, runId, (snapshot) => {
    const { fleet } = choreIn(snapshot, number).state;
    // Should the chore start again, there is no head left to revert or save on.
    if (fleet && chore.action === "close") fleet.headLost = true;
    return snapshot;
  });
  const outcome = !state.fleet || (await terminateAll(stage, snapshot, number).catch((error: Error) => error));
  if (outcome instanceof Error) {
    logger.error("Nodes were not terminated", { runId, error: outcome });
    // One failure may pass.
    if (state.message?.startsWith(retryingTeardown)) await announceFailingTeardown(stage, snapshot, cluster.name);
  }

  await changeRun(stage, runId, (snapshot) => {
    const { state } = choreIn(snapshot, number);
    const nodes = doomedNodes(snapshot, number).filter(([, node]) => node.state !== "gone");
    if (outcome instanceof Error) {
      const names = nodes.slice(0, 10).map(([name, node]) => `${name} (${node.instanceId})`);
      state.message = `${retryingTeardown} ${outcome.name}: ${outcome.message} Perhaps still running: ${names.join(", ")}${nodes.length > 10 ? " and more" : ""}.`;
    } else if (state.message?.startsWith(retryingTeardown)) state.message = undefined;
    if (outcome !== true || chore.action === "close") return;
    for (const [name] of nodes) loseNode(snapshot, state, name, Date.now(), at(state.nodes, name).lost);
    delete snapshot.run.chores[number];
  });
  return { waitSeconds: outcome === true ? 0 : Math.min(60, 2 * (confirm?.waitSeconds ?? 1)) };
});
