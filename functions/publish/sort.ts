import { type Delivery, nextRound, sourceOf, type Want } from "#core/results/delivery";
import { type Match, sortMatches } from "#core/results/items";
import { jobOfWant, wantsOf } from "#core/results/wants";
import type { Snapshot } from "#core/run/state";
import { readListing } from "#schedulers/results/listing";
import { readCall } from "#services/calls";
import { loadProgress, setbackOf, storeProgress } from "#services/results/rounds";
import { savedBySource, savedFiles } from "#services/results/saved";
import { loadRun } from "#services/runs";
import type { Stage } from "#services/stage";
import { ChoreRef, choreIn } from "../chore.ts";
import { step } from "../handler.ts";

/** What other clusters have stored for these wants. */
async function storedMatches(stage: Stage, { plan, run }: Snapshot, wants: Want[]): Promise<Match[]> {
  const origins = wants.map((want) => jobOfWant(plan, want).cluster);
  const read = async (cluster: string) => [cluster, await savedBySource(stage, run.id, cluster)] as const;
  const stored = new Map(await Promise.all([...new Set(origins)].map(read)));
  return wants.flatMap((one, want) =>
    (stored.get(origins[want] ?? "")?.get(sourceOf(one)) ?? []).map((file) => ({ want, file })),
  );
}

/** The stack's bucket needs no second copy of a file that has not changed. */
async function skipSaved(stage: Stage, runId: string, cluster: string, { items }: Delivery): Promise<void> {
  const saved = await savedFiles(stage, runId, cluster);
  for (const item of items) {
    const { parcel, offset, sha256 } = saved.get(item.file.path) ?? {};
    if (!sha256 || sha256 !== item.file.sha256) continue;
    Object.assign(item, { file: { ...item.file, parcel, offset }, arrived: "" });
  }
}

/** Turns what was collected into the list of files to move, each with its destination. */
export const handler = step(ChoreRef, async ({ runId, chore: number, call }, stage) => {
  const snapshot = await loadRun(stage, runId);
  const { chore } = choreIn(snapshot, number);
  const wants = wantsOf(snapshot, chore);
  const reply = call?.command && (await readCall(stage, call.command));
  const earlier = await loadProgress(stage, snapshot.run, number);
  if (reply && reply.exitCode !== 0) {
    const failure = setbackOf(reply, `Cannot list the files on ${chore.cluster}: `);
    const items = earlier?.items ?? [];
    await storeProgress(stage, snapshot.run, number, { wants: wants.map((want) => ({ ...want, failure })), items });
    return { more: false };
  }
  const matches = reply ? readListing(reply.stdout) : await storedMatches(stage, snapshot, wants);
  const delivery = sortMatches(wants, matches, earlier);
  if (chore.action === "store" || chore.action === "save") await skipSaved(stage, runId, chore.cluster, delivery);
  await storeProgress(stage, snapshot.run, number, delivery);
  return { more: nextRound(delivery).length > 0 };
});
