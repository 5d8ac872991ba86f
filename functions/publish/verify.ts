import { at } from "#core/plan";
import { nextRound, type Target } from "#core/results/delivery";
import type { Reply } from "#schedulers/scheduler";
import { readCall } from "#services/calls";
import { settleFolders } from "#services/results/folders";
import { settleCluster, settleSaved } from "#services/results/own-bucket";
import { loadProgress, type Round, storeProgress } from "#services/results/rounds";
import { loadRun } from "#services/runs";
import { ChoreRef, choreIn } from "../chore.ts";
import { step } from "../handler.ts";

const settlers: Partial<Record<Target["kind"], (round: Round, reply: Reply) => Promise<void>>> = {
  saved: settleSaved,
  cluster: settleCluster,
  folder: settleFolders,
};

/** Finds out which files of the latest round have arrived whole, and says whether more are to go. */
export const handler = step(ChoreRef, async ({ runId, chore, call }, stage) => {
  const snapshot = await loadRun(stage, runId);
  const { run } = snapshot;
  const { state } = choreIn(snapshot, chore);
  const progress = await loadProgress(stage, run, chore);
  if (!progress) return { more: false };
  const items = progress.round?.map((position) => at(progress.items, position)) ?? [];
  if (items[0] && call?.command) {
    const round = { stage, run, chore, workdir: at(state, "workdir"), items };
    await at(settlers, items[0].target.kind)(round, await readCall(stage, call.command));
    await storeProgress(stage, run, chore, { ...progress, round: undefined });
  }
  return { more: nextRound(progress).length > 0 };
});
