import { z } from "zod";
import { postOutputs } from "#core/api/outputs";
import { ConflictError, InputError, NotFoundError } from "#core/errors";
import { totalBytes } from "#core/results/delivery";
import { leavesFolder } from "#core/workflow/files";
import { readAnswers } from "#schedulers/results/moving";
import { readErrand, sendErrand } from "#services/errands";
import { scratchPrefix, signedGet } from "#services/objects";
import { handOut, liveFolder } from "#services/results/outputs";
import { joinedRanges, newParcel, objectsOf, packScript, rangeHeader, secondsFor } from "#services/results/parcels";
import { savedFiles } from "#services/results/saved";
import { resolveRunId } from "#services/run-lists";
import { loadRun } from "#services/runs";
import type { Stage } from "#services/stage";
import { route } from "../route.ts";

const mostBytes = 2 ** 30;
const prefix = `${scratchPrefix}fetch-`;

const Notes = z.object({ parcel: z.string().regex(new RegExp(`^${prefix}\\w+$`)), size: z.int().max(mostBytes) });

async function collect(stage: Stage, ticket: string, cluster: string) {
  const what = `Cannot read the outputs on ${cluster}`;
  const answer = await readErrand(stage, ticket, Notes, what);
  if (!answer) return { ticket };
  const refusal = [...readAnswers(answer.stdout).values()].find(({ status }) => status !== 200);
  if (refusal) throw new ConflictError(`${what}: the stack's bucket answered ${refusal.status} ${refusal.text}`);
  const objects = objectsOf(answer.notes.parcel, [answer.notes]);
  return { pieces: await Promise.all(objects.map(({ key }) => handOut(stage, key))) };
}

/** Saved outputs are read in place. Those on a cluster pass through the bucket, a stretch at a time. */
export const handler = route(postOutputs, async ({ id, cluster, slices, ticket, environment }, stage) => {
  if (ticket) return collect(stage, ticket, cluster);
  const size = totalBytes(slices);
  if (size > mostBytes) throw new InputError("Ask for at most 1 GiB at a time.");
  if (slices.some(({ path }) => leavesFolder(path))) throw new InputError("A path is outside the run's folder.");
  const snapshot = await loadRun(stage, await resolveRunId(stage, id));
  const live = liveFolder(snapshot, cluster);
  if (live) {
    const parcel = newParcel(prefix);
    const script = await packScript(stage, live.workdir, parcel, slices);
    const errand = { site: live.site, script, environment, timeoutSeconds: secondsFor(slices) };
    return sendErrand(stage, snapshot.run, errand, { parcel, size });
  }
  const saved = await savedFiles(stage, snapshot.run.id, cluster);
  const stretches = slices.map(({ path, start, size }) => {
    const file = saved.get(path);
    if (!file || start + size > file.size) throw new NotFoundError(`${path} was not saved, or is shorter than that.`);
    return { ...file, offset: file.offset + start, size };
  });
  const pieces = joinedRanges(stretches).map(async (range) => ({
    url: await signedGet(stage, range.key, 6 * 3600),
    range: rangeHeader(range),
  }));
  return { pieces: await Promise.all(pieces) };
});
