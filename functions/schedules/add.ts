import { randomUUID } from "node:crypto";
import { postSchedule } from "#core/api/schedules";
import { ConflictError } from "#core/errors";
import { firstTurn, inputsAt } from "#core/schedules/cron";
import { planOf } from "#services/lifecycle";
import { putObject } from "#services/objects";
import { pack } from "#services/packing";
import { runIdOf } from "#services/run-ids";
import { readSchedule, scheduleView, storeSchedule, submissionKey } from "#services/schedules";
import { setTimer } from "#services/timers";
import { route } from "../route.ts";

/** The timer comes before the row, so that no schedule is listed that would never run. A timer with no row removes itself. */
export const handler = route(postSchedule, async ({ submission, ...asked }, stage, { identity, idempotencyKey }) => {
  const plan = await planOf(stage, {
    ...submission,
    inputs: inputsAt(submission.inputs, firstTurn(asked), asked.timeZone),
  });
  const name = asked.name ?? plan.name.slice(0, 48);
  const id = runIdOf(`${identity} ${name} ${idempotencyKey ?? randomUUID()}`);
  const taken = new ConflictError(`There is a schedule named ${name} already. Remove it, or choose another name.`);
  const earlier = await readSchedule(stage, name);
  if (earlier?.id === id) return scheduleView(earlier);
  if (earlier) throw taken;

  const origin = { createdBy: identity, createdAt: new Date().toISOString(), environment: submission.environment };
  const schedule = { ...asked, ...origin, name, id, workflow: plan.name };
  await putObject(stage, submissionKey(id), pack(submission));
  await setTimer(stage, schedule);
  if (!(await storeSchedule(stage, schedule))) throw taken;
  return scheduleView(schedule);
});
