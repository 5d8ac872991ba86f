import { z } from "zod";
import type { ManifestEntry } from "#core/api/manifest";
import { at } from "#core/plan";
import { final, outage, passing, type Setback, setbacksOf } from "#core/results/delivery";
import { wantsOf } from "#core/results/wants";
import { endDelivery } from "#core/run/deliveries";
import type { Run } from "#core/run/state";
import { deleteObject } from "#services/objects";
import { extendManifest } from "#services/results/manifest";
import { loadProgress, progressKey } from "#services/results/rounds";
import { abortUploads } from "#services/results/s3";
import { indexSaved } from "#services/results/saved";
import { changeRun, loadRun } from "#services/runs";
import { ChoreRef, choreIn, messageOf } from "../chore.ts";
import { step } from "../handler.ts";

const Input = ChoreRef.extend({ tries: z.int().default(1) });

function causeOf(error: z.infer<typeof Input>["error"]): Setback {
  if (!error) return passing("The list of files to move was lost.");
  if (["InputError", "ConflictError"].includes(error.Error)) return final(messageOf(error));
  return (["NoReply", "InvalidInstanceId"].includes(error.Error) ? outage : passing)(messageOf(error));
}

/** A run's row is small, so it names only a few places of a few jobs. The manifest has all. */
function notePublished(run: Run, entries: ManifestEntry[]): void {
  const fresh = new Map<string, string[]>();
  for (const { job, to } of entries) if (to && !fresh.get(job)?.push(to)) fresh.set(job, [to]);
  for (const [job, latest] of fresh) {
    run.published ??= {};
    if (Object.keys(run.published).length >= 50 && !Object.hasOwn(run.published, job)) continue;
    // A resume publishes only some of a job's files, and the row does not say how many went before.
    const earlier = run.published[job];
    const places = [...new Set([...latest, ...(earlier ?? [])])];
    const rest = earlier ? "more" : `${places.length - 4} more`;
    const more = places.length > 5 ? [`and ${rest} of ${job}: muster manifest ${run.id}`] : [];
    run.published[job] = [...places.slice(0, 5 - more.length), ...more];
  }
}

/** Records how a delivery went, which wakes its run, or asks for another try after `waitSeconds`. */
export const handler = step(Input, async ({ runId, chore: number, error, tries }, stage) => {
  const snapshot = await loadRun(stage, runId);
  const { run } = snapshot;
  const { chore, state } = choreIn(snapshot, number);
  const cause = causeOf(error);
  const delivery = (await loadProgress(stage, run, number)) ?? {
    wants: wantsOf(snapshot, chore).map((want) => ({ ...want, failure: cause })),
    items: [],
  };
  const setbacks = setbacksOf(delivery, cause);
  const isHopeless = run.stop?.cause === "cancel" || state.fleet?.headLost;
  if (!isHopeless && [...setbacks.values()].some((setback) => setback.tries > tries)) {
    return { runId, chore: number, tries: tries + 1, waitSeconds: 2 ** (tries - 1) };
  }

  await abortUploads({ stage, run, items: delivery.items });
  await indexSaved(stage, run, number, delivery, setbacks);
  const entries = await extendManifest(stage, snapshot, number, delivery);
  const errors = new Map<number, string>();
  for (const [want, { message }] of setbacks)
    for (const task of at(delivery.wants, want).tasks) errors.set(task, message);
  const [first] = setbacks.values();
  await changeRun(stage, runId, (snapshot) => {
    if (!snapshot.run.chores[number]) return;
    notePublished(snapshot.run, entries);
    endDelivery(snapshot, number, first?.message, Date.now(), errors);
  });
  await deleteObject(stage, progressKey(run, number));
  return { waitSeconds: 0 };
});
