import { DeleteCommand, PutCommand, UpdateCommand } from "@aws-sdk/lib-dynamodb";
import type { ScheduleView } from "#core/api/schedules";
import { nextTurn } from "#core/schedules/cron";
import { unless } from "./errors.ts";
import type { Stage } from "./stage.ts";
import { failedCondition, format, getRow, partition, rowAt, table } from "./table.ts";

/** The row is the truth. Scheduler holds only a timer, which names it. */
export interface Schedule extends Omit<ScheduleView, "next"> {
  /** Tells it from an earlier schedule of the same name. */
  id: string;
  /** Local stack only: the file with its creator's environment, which its runs share. */
  environment?: string;
}

/** Where its snapshot is in the bucket. */
export const submissionKey = (id: string) => `schedules/${id}.json.gz`;

const rowOf = (stage: Stage, name: string) => rowAt(stage, "schedules", name);

export function scheduleView(schedule: Schedule): ScheduleView {
  const { name, workflow, cron, timeZone, createdBy, createdAt, last } = schedule;
  const next = nextTurn(schedule, new Date())?.toISOString();
  return { name, workflow, cron, timeZone, createdBy, createdAt, next, last };
}

export const listSchedules = (stage: Stage) => partition<Schedule>(stage, "schedules");

export const readSchedule = (stage: Stage, name: string) => getRow<Schedule>(stage, rowOf(stage, name));

/** Gives whether the name was free, or already this schedule's. */
export async function storeSchedule(stage: Stage, schedule: Schedule): Promise<boolean> {
  const { TableName, Key } = rowOf(stage, schedule.name);
  const put = new PutCommand({
    TableName,
    Item: { ...Key, format, ...schedule },
    ConditionExpression: "attribute_not_exists(pk) OR id = :id",
    ExpressionAttributeValues: { ":id": schedule.id },
  });
  return (await table(stage).send(put).catch(unless(failedCondition))) !== undefined;
}

/** Never goes back to an earlier turn, and never brings a removed schedule back. */
export async function recordTurn(stage: Stage, { name, id }: Schedule, last: NonNullable<Schedule["last"]>) {
  const update = new UpdateCommand({
    ...rowOf(stage, name),
    UpdateExpression: "SET #last = :last",
    ConditionExpression: "id = :id AND (attribute_not_exists(#last) OR #last.#time <= :time)",
    ExpressionAttributeNames: { "#last": "last", "#time": "time" },
    ExpressionAttributeValues: { ":id": id, ":last": last, ":time": last.time },
  });
  await table(stage).send(update).catch(unless(failedCondition));
}

export async function dropSchedule(stage: Stage, { name, id }: Schedule): Promise<void> {
  const remove = new DeleteCommand({
    ...rowOf(stage, name),
    ConditionExpression: "id = :id",
    ExpressionAttributeValues: { ":id": id },
  });
  await table(stage).send(remove).catch(unless(failedCondition));
}
