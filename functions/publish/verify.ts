import { at } from "#core/plan";
import { nextRound, type Target } from "#core/results/delivery";
import type { Reply } from "#schedulers/scheduler";
import { readCall } from "#services/calls";
import { linkInCkan, settleCkan } from "#services/results/ckan";
import { settleFolders } from "#services/results/folders";
import { settleUrls } from "#services/results/https";
import { dropParcel, settleCluster, settleSaved } from "#services/results/own-bucket";
import { loadProgress, type Round, storeProgress } from "#services/results/rounds";
import { settleS3 } from "#services/results/s3";
import { loadRun } from "#services/runs";
import { ChoreRef, choreIn } from "../chore.ts";
import { step } from "../handler.ts";

const settlers: Record<Target["kind"], (round: Round, reply: Reply) => Promise<void>> = {
  saved: settleSaved,
  cluster: settleCluster,
  folder: settleFolders,
  s3: settleS3,
  web: settleUrls,
  ckan: settleCkan,
};

/** Finds out which files of the latest round have arrived whole, and says whether more are to go. */
export const handler = step(ChoreRef, async ({ runId, chore, call }, stage) => {
  const snapshot = await loadRun(stage, runId);
  const { run } = snapshot;
  const { state } = choreIn(snapshot, chore);
  const progress = await loadProgress(stage, run, chore);
  if (!progress) return { more: false };
  const items = progress.round?.map((position) => at(progress.items, position)) ?? [];
  const round = { stage, run, chore, workdir: at(state, "workdir"), items };
  const kind = items[0]?.target.kind;
  if (kind && call?.command) await settlers[kind](round, await readCall(stage, call.command));
  await linkInCkan({ ...round, items: progress.items });
  await storeProgress(stage, run, chore, { ...progress, round: undefined });
  // Only now, since a repeat of this step would need it.
  if (kind === "ckan") await dropParcel(round);
  return { more: nextRound(progress).length > 0 };
});
