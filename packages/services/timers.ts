import { CreateScheduleCommand, DeleteScheduleCommand, SchedulerClient } from "@aws-sdk/client-scheduler";
import { z } from "zod";
import { schedulerExpression } from "#core/schedules/cron";
import { unless } from "./errors.ts";
import type { Schedule } from "./schedules.ts";
import type { Stage } from "./stage.ts";

/** What EventBridge Scheduler delivers, at least once for each turn. */
export const Ring = z.object({ name: z.string(), id: z.string(), createdAt: z.string(), time: z.coerce.date() });

const timerOf = (stage: Stage, { name, id }: Pick<Schedule, "name" | "id">) => ({
  GroupName: stage.settings.schedules.group,
  Name: `${name}-${id}`,
});

export async function setTimer(stage: Stage, schedule: Schedule): Promise<void> {
  const { name, id, createdAt } = schedule;
  const { role, target, deadLetters } = stage.settings.schedules;
  const create = new CreateScheduleCommand({
    ...timerOf(stage, schedule),
    ScheduleExpression: schedulerExpression(schedule.cron),
    ScheduleExpressionTimezone: schedule.timeZone,
    FlexibleTimeWindow: { Mode: "OFF" },
    Target: {
      Arn: target,
      RoleArn: role,
      Input: JSON.stringify({ name, id, createdAt, time: "<aws.scheduler.scheduled-time>" }),
      RetryPolicy: { MaximumEventAgeInSeconds: 3600, MaximumRetryAttempts: 185 },
      DeadLetterConfig: { Arn: deadLetters },
    },
  });
  await stage.client(SchedulerClient).send(create).catch(unless("ConflictException"));
}

export async function removeTimer(stage: Stage, schedule: Pick<Schedule, "name" | "id">): Promise<void> {
  const remove = new DeleteScheduleCommand(timerOf(stage, schedule));
  await stage.client(SchedulerClient).send(remove).catch(unless("ResourceNotFoundException"));
}
