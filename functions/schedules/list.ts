import { getSchedules } from "#core/api/schedules";
import { listSchedules, scheduleView } from "#services/schedules";
import { route } from "../route.ts";

export const handler = route(getSchedules, async (_request, stage) => ({
  schedules: (await listSchedules(stage)).map(scheduleView),
}));
