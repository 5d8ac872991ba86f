import pMap from "p-map";
import { z } from "zod";
import { settleCalls } from "#services/calls";
import { deliverySeconds, findCommand } from "#services/commands";
import { unless } from "#services/errors";
import { startExecution } from "#services/machines";
import { restartDead } from "#services/restarts";
import { liveRuns, unmarkLive } from "#services/run-lists";
import { loadRun, wakeIfBehind } from "#services/runs";
import type { Stage } from "#services/stage";
import {
  joinWatch,
  leaveWatch,
  listWatches,
  loadWatched,
  type Watch,
  watchAgain,
  watchTimeoutSeconds,
} from "#services/watches";
import { step } from "../handler.ts";

/** A run is listed before it is stored. One that is still not there after this long never will be. */
const storingMillis = 15 * 60_000;

async function tendRun(
  stage: Stage,
  { runId, generation, listedAt }: Awaited<ReturnType<typeof liveRuns>>[number],
  watches: Watch[],
) {
  const snapshot = await loadRun(stage, runId).catch(unless("NotFoundError"));
  if (!snapshot || snapshot.run.generation < generation) {
    if (Date.now() - listedAt > storingMillis) await unmarkLive(stage, runId, generation);
    return;
  }
  await restartDead(stage, snapshot);
  await wakeIfBehind(stage, runId);
  for (const [name, { phase, site }] of Object.entries(snapshot.run.clusters)) {
    const isWatched = watches.some(({ members }) => members?.has(`${runId} ${name}`));
    if (phase === "open" && site && !isWatched && snapshot.run.state === "running")
      await joinWatch(stage, site.instance, runId, name);
  }
}

async function tendWatch(stage: Stage, { sk: instance, turn, turnedAt, commandId, members = new Set() }: Watch) {
  if ((await loadWatched(stage, members)).length === 0) {
    for (const [runId = "", cluster = ""] of [...members].map((member) => member.split(" ")))
      await leaveWatch(stage, instance, runId, cluster);
    return;
  }
  const state = commandId ? await findCommand(stage, { instance, commandId }) : "unknown";
  const overdue = Date.now() - turnedAt > (deliverySeconds + watchTimeoutSeconds) * 1000;
  if (state === "ended")
    await startExecution(stage, "monitor", undefined, { detail: { "instance-id": instance, "command-id": commandId } });
  else if (state === "unknown" || overdue) await watchAgain(stage, instance, turn, true);
}

/** Events are best effort, so this is the truth: it finds whatever has stalled, and sets it going again. */
export const handler = step(z.object({}), async (_, stage) => {
  const [runs, watches] = await Promise.all([liveRuns(stage), listWatches(stage)]);
  const tending = [
    ...watches.map((watch) => () => tendWatch(stage, watch)),
    ...runs.map((run) => () => tendRun(stage, run, watches)),
    () => settleCalls(stage),
  ];
  await pMap(tending, (tend) => tend(), { concurrency: 4, stopOnError: false });
});
