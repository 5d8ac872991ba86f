import { randomUUID } from "node:crypto";
import { postSchedule } from "#core/api/schedules";
import { InputError } from "#core/errors";
import { firstTurn } from "#core/schedules/cron";
import { call } from "../client.ts";
import { deployedApi } from "../connection.ts";
import type { JsonOption, WorkflowOptions } from "../options.ts";
import { note, print, printJson } from "../output.ts";
import { readWorkflow } from "../reading.ts";
import { completeSubmission } from "../submitting.ts";
import { turnTime } from "./ls.ts";

interface Options extends WorkflowOptions, JsonOption {
  cron: string;
  tz?: string;
  name?: string;
}

const placeholder = /\{(date|time)\}/;

export async function add(file: string, options: Options): Promise<void> {
  const { cron, name, tz: timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC" } = options;
  firstTurn({ cron, timeZone });
  const reading = await readWorkflow(file, options);
  const kept = reading.submission.inputs ?? {};
  const fixed = options.input?.find((pair) => placeholder.test(pair) && !(pair.replace(/=.*/s, "") in kept));
  if (fixed) {
    throw new InputError(`-i ${fixed}: ${file} takes its inputs once, as it is translated. Use muster import first.`);
  }

  const request = { name, cron, timeZone, submission: await completeSubmission(reading) };
  const schedule = await call(postSchedule, request, { idempotencyKey: randomUUID() });
  if (options.json) return printJson(schedule);
  print(
    `Added the schedule ${schedule.name}. Its first turn is at ${turnTime(schedule.next, timeZone)} (${timeZone}).`,
  );
  if (!deployedApi())
    note("The local stack stays up for it. After a reboot, muster schedule ls starts the stack again.");
}
