import { getSchedules, type ScheduleView } from "#core/api/schedules";
import { onTheWall } from "#core/schedules/cron";
import { call } from "../client.ts";
import type { JsonOption } from "../options.ts";
import { colours, note, oneLine, print, printJson, table } from "../output.ts";

/** In the schedule's own zone, like its expression. */
export function turnTime(moment: string | undefined, timeZone: string): string {
  return moment ? Object.values(onTheWall(new Date(moment), timeZone)).join(" ") : "";
}

function lastTurn({ last, timeZone }: ScheduleView): string {
  if (!last) return "";
  const outcomes = {
    started: `started ${last.runId}`,
    skipped: colours.yellow(`skipped, as ${last.runId} was running`),
    refused: colours.red(`refused: ${oneLine(last.message ?? "")}`),
  };
  return `${turnTime(last.time, timeZone)} ${outcomes[last.outcome]}`;
}

function row(schedule: ScheduleView): string[] {
  const { name, workflow, cron, timeZone, next } = schedule;
  return [name, oneLine(workflow), oneLine(cron), timeZone, turnTime(next, timeZone), lastTurn(schedule)];
}

export async function ls({ json }: JsonOption): Promise<void> {
  const { schedules } = await call(getSchedules, {});
  if (json) printJson(schedules);
  else if (schedules.length === 0) note("There are no schedules. Add one with: muster schedule add FILE --cron ...");
  else print(table([["NAME", "WORKFLOW", "CRON", "ZONE", "NEXT", "LAST"].map(colours.dim), ...schedules.map(row)]));
}
