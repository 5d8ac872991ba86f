import type { Submission } from "#core/api/submission";
import { InputError } from "#core/errors";
import { inputsAt } from "#core/schedules/cron";
import { unless } from "#services/errors";
import { startRun } from "#services/lifecycle";
import { getObject } from "#services/objects";
import { unpack } from "#services/packing";
import { loadRun } from "#services/runs";
import { readSchedule, recordTurn, submissionKey } from "#services/schedules";
import { Ring, removeTimer } from "#services/timers";
import { step } from "../handler.ts";

/** A timer is set before its row is stored. One that has no row after this long never will. */
const storingMillis = 5 * 60_000;

/** Starts a schedule's run. The run's id comes from the scheduled time, so a repeated delivery starts no second one. */
export const handler = step(Ring, async (ring, stage) => {
  const schedule = await readSchedule(stage, ring.name);
  if (schedule?.id !== ring.id) {
    if (Date.now() - Date.parse(ring.createdAt) > storingMillis) await removeTimer(stage, ring);
    return;
  }
  const { last, timeZone } = schedule;
  const time = ring.time.toISOString();
  if (last && (last.time > time || (last.time === time && last.outcome !== "refused"))) return;

  const runId = last?.runId;
  const previous = runId ? await loadRun(stage, runId).catch(unless("NotFoundError")) : undefined;
  if (previous?.run.state === "running") return recordTurn(stage, schedule, { time, outcome: "skipped", runId });

  const submission = unpack<Submission>(await getObject(stage, submissionKey(schedule.id)));
  submission.inputs = inputsAt(submission.inputs, ring.time, timeZone);
  try {
    const origin = { startedBy: `schedule ${schedule.name} of ${schedule.createdBy}`, key: `${schedule.id} ${time}` };
    const { run } = await startRun(stage, submission, origin);
    await recordTurn(stage, schedule, { time, outcome: "started", runId: run.id });
  } catch (error) {
    if (error instanceof InputError)
      await recordTurn(stage, schedule, { time, outcome: "refused", runId, message: error.message.slice(0, 2000) });
    throw error;
  }
});
