import { at } from "#core/plan";
import { nextRound, type Target } from "#core/results/delivery";
import { call } from "#services/calls";
import { resolveToken } from "#services/machines";
import { sendToCkan } from "#services/results/ckan";
import { sendToFolders } from "#services/results/folders";
import { sendToUrls } from "#services/results/https";
import { sendToCluster, sendToSaved } from "#services/results/own-bucket";
import { secondsFor } from "#services/results/parcels";
import { loadProgress, type Round, storeProgress } from "#services/results/rounds";
import { sendToS3 } from "#services/results/s3";
import { loadRun } from "#services/runs";
import { ChoreCall, choreIn } from "../chore.ts";
import { step } from "../handler.ts";

const senders: Record<Target["kind"], (round: Round) => Promise<string>> = {
  saved: sendToSaved,
  cluster: sendToCluster,
  folder: sendToFolders,
  s3: sendToS3,
  web: sendToUrls,
  ckan: sendToCkan,
};

/** Sends the command that moves the next round of files. Their bytes pass through no function. */
export const handler = step(ChoreCall, async ({ input: { runId, chore }, token }, stage) => {
  const snapshot = await loadRun(stage, runId);
  const { run } = snapshot;
  const { state } = choreIn(snapshot, chore);
  const progress = await loadProgress(stage, run, chore);
  const items = progress ? nextRound(progress) : [];
  if (!progress || !items[0]) return resolveToken(stage, token);
  const script = await senders[items[0].target.kind]({ stage, run, chore, workdir: at(state, "workdir"), items });
  const sent = new Set(items.filter(({ arrived, failure }) => arrived === undefined && !failure));
  const round = progress.items.flatMap((item, position) => (sent.has(item) ? position : []));
  await storeProgress(stage, run, chore, { ...progress, round });
  if (sent.size === 0) return resolveToken(stage, token);
  const seconds = secondsFor(items.map(({ file }) => file));
  await call(stage, token, { site: at(state, "site"), script, environments: [run.environment] }, seconds);
});
