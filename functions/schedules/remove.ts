import { deleteSchedule } from "#core/api/schedules";
import { NotFoundError } from "#core/errors";
import { deleteObject } from "#services/objects";
import { dropSchedule, readSchedule, scheduleView, submissionKey } from "#services/schedules";
import { removeTimer } from "#services/timers";
import { route } from "../route.ts";

export const handler = route(deleteSchedule, async ({ name }, stage) => {
  const schedule = await readSchedule(stage, name);
  if (!schedule) throw new NotFoundError(`There is no schedule named ${name}.`);
  await dropSchedule(stage, schedule);
  await removeTimer(stage, schedule);
  await deleteObject(stage, submissionKey(schedule.id));
  return { ...scheduleView(schedule), next: undefined };
});
