import { z } from "zod";
import { at } from "#core/plan";
import { decide } from "#core/run/effects";
import type { Snapshot } from "#core/run/state";
import { orderScript } from "#schedulers/orders";
import { onCluster } from "#schedulers/parts";
import { sendCommand } from "#services/commands";
import { unless } from "#services/errors";
import { announce } from "#services/events";
import { startChore } from "#services/machines";
import { unmarkLive } from "#services/run-lists";
import { changeRun } from "#services/runs";
import type { Stage } from "#services/stage";
import { step } from "../handler.ts";

const Turn = z.object({
  input: z.object({ runId: z.string(), wave: z.int().optional(), turns: z.int().default(0) }),
  execution: z.string(),
});

const longestWaitSeconds = 86_400;

/** An order that does not arrive is sent again, and the watch says why the instance is away. */
async function sendOrder(stage: Stage, snapshot: Snapshot, cluster: string, batches: number[]): Promise<void> {
  const { id, clusters, environment } = snapshot.run;
  const script = `${onCluster(orderScript(snapshot, cluster, batches))} </dev/null`;
  const parts = [{ site: at(at(clusters, cluster), "site"), environments: [environment], script }];
  await sendCommand(stage, { parts, comment: `order ${id} ${cluster}`, timeoutSeconds: 900 }).catch(
    unless("InvalidInstanceId"),
  );
}

/** Sends every task whose needs are met, in one command for each cluster, and starts the chores that are due. */
export const handler = step(Turn, async ({ input: { runId, wave, turns }, execution }, stage) => {
  // Intent first: a repeat finds the node's receipt.
  const decision = await changeRun(stage, runId, (snapshot) => {
    if (snapshot.run.execution !== execution) return undefined;
    if (turns > 0) snapshot.run.strikes = 0;
    return { snapshot, ...decide(snapshot, wave, Date.now()) };
  });
  if (!decision) return { runId, state: "superseded" };

  const { snapshot, orders, chores, wakeAt } = decision;
  const { run } = snapshot;
  await Promise.all([
    ...orders.map(([cluster, batches]) => sendOrder(stage, snapshot, cluster, batches)),
    ...chores.map((chore) => startChore(stage, snapshot, chore)),
  ]);
  await announce(stage, snapshot);
  if (run.state !== "running") await unmarkLive(stage, runId, run.generation);

  const waitSeconds = Math.min(longestWaitSeconds, Math.max(1, Math.ceil((wakeAt - Date.now()) / 1000)));
  return { runId, state: run.state, version: run.version, wave: run.wave, turns: turns + 1, waitSeconds };
});
