import { deleteSchedule } from "#core/api/schedules";
import { call } from "../client.ts";
import type { JsonOption } from "../options.ts";
import { print, printJson } from "../output.ts";

export async function rm(name: string, { json }: JsonOption): Promise<void> {
  const schedule = await call(deleteSchedule, { name });
  if (json) printJson(schedule);
  else print(`Removed the schedule ${schedule.name}.`);
}
