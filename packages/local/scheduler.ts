import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { nextTurn } from "#core/schedules/cron";
import type { FunctionName } from "#topology/types";
import { functionAt } from "./lambda.ts";
import { account, region, settings } from "./settings.ts";
import { bodyText, jsonService, type Operation, operation, ServiceError, type WireRequest } from "./wire.ts";

const Name = z.string().regex(/^[\w.-]{1,64}$/);

/** Exactly one of the two day fields is `?`. */
const expression = /^cron\((\S+ \S+ (?:\? \S+ [^?\s]+|[^?\s]+ \S+ \?)) \*\)$/;

const Timer = z.object({
  Name,
  GroupName: z.literal(settings.schedules.group),
  ScheduleExpression: z.string().max(256).regex(expression),
  ScheduleExpressionTimezone: z.string().max(50),
  FlexibleTimeWindow: z.object({ Mode: z.literal("OFF") }),
  Target: z.object({ Arn: z.string(), RoleArn: z.literal(settings.schedules.role), Input: z.string().max(8192) }),
});

/** `seen`: the time up to which its turns have been delivered. */
type Timer = z.infer<typeof Timer> & { seen: number };

/** Turns that fell due while the stack was stopped or its machine asleep are made up by one, if it is this recent. */
const graceMillis = 60 * 60_000;

function latestDue({ ScheduleExpression, ScheduleExpressionTimezone: timeZone, seen }: Timer, now: number) {
  const timing = { cron: ScheduleExpression.replace(expression, "$1").replace("?", "*"), timeZone };
  let due: Date | undefined;
  let turn = nextTurn(timing, new Date(Math.max(seen, now - graceMillis)));
  for (; turn && turn.getTime() <= now; turn = nextTurn(timing, turn)) due = turn;
  return due;
}

function decodeRest(request: WireRequest) {
  const name = { POST: "CreateSchedule", DELETE: "DeleteSchedule" }[request.method] ?? request.method;
  const body = JSON.parse(bodyText(request) || "{}");
  return { name, input: { Name: request.path.split("/").at(-1), GroupName: request.query.groupName, ...body } };
}

/** EventBridge Scheduler, with a file for each timer. After a restart it delivers the latest turn again, as AWS may. */
export function createScheduler(
  folder: string,
  send: (name: FunctionName, event: object) => unknown,
  signal: AbortSignal,
) {
  const fileOf = (name: string) => join(folder, `${name}.json`);
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith(".json")) : [];
  const stored = files.map((file): Timer => JSON.parse(readFileSync(join(folder, file), "utf8")));
  const timers = new Map(stored.map((timer) => [timer.Name, timer]));
  let alarm: NodeJS.Timeout | undefined;
  signal.addEventListener("abort", () => clearTimeout(alarm));

  /** Goes by the wall clock at each full minute, since a long timer stands still while its machine sleeps. */
  function ring() {
    const now = Date.now();
    for (const timer of timers.values()) {
      const time = latestDue(timer, now)?.toISOString().replace(".000", "");
      timer.seen = Math.max(timer.seen, now);
      const { Arn, Input } = timer.Target;
      if (time) send(functionAt(Arn), JSON.parse(Input.replaceAll("<aws.scheduler.scheduled-time>", time)));
    }
    clearTimeout(alarm);
    if (timers.size > 0) alarm = setTimeout(ring, 60_000 - (now % 60_000));
  }

  const operations: Record<string, Operation> = {
    CreateSchedule: operation(Timer, (asked) => {
      if (timers.has(asked.Name)) throw new ServiceError("ConflictException", `${asked.Name} already exists.`, 409);
      const timer = { ...asked, seen: Date.now() };
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, "new"), JSON.stringify(timer));
      renameSync(join(folder, "new"), fileOf(timer.Name));
      timers.set(timer.Name, timer);
      ring();
      return { ScheduleArn: `arn:aws:scheduler:${region}:${account}:schedule/${timer.GroupName}/${timer.Name}` };
    }),
    DeleteSchedule: operation(z.object({ Name }), ({ Name }) => {
      if (!timers.delete(Name)) throw new ServiceError("ResourceNotFoundException", `${Name} does not exist.`, 404);
      rmSync(fileOf(Name), { force: true });
      return {};
    }),
  };

  return { standIn: jsonService(operations, decodeRest), ring, hasTimers: () => timers.size > 0 };
}
