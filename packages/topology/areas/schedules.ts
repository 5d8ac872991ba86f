import { deleteSchedule, getSchedules, postSchedule } from "#core/api/schedules";
import type { Area } from "../types.ts";
import { quick } from "../types.ts";

/** What EventBridge Scheduler calls for users' schedules. */
export const scheduleTarget = "schedules/turn";

/** What happens with nobody at a terminal: schedules start runs, and webhooks hear of their end. */
export const schedules: Area = {
  functions: {
    "schedules/add": {
      ...quick,
      memoryMiB: 2048,
      may: ["planOf", "dynamodb:GetItem", "dynamodb:PutItem", "s3:PutObject schedules/", "scheduler:CreateSchedule"],
    },
    "schedules/list": { ...quick, may: ["dynamodb:Query"] },
    "schedules/remove": {
      ...quick,
      may: ["dynamodb:GetItem", "dynamodb:DeleteItem", "s3:DeleteObject schedules/", "scheduler:DeleteSchedule"],
    },
    [scheduleTarget]: {
      timeoutSeconds: 120,
      memoryMiB: 2048,
      may: ["startRun", "s3:GetObject schedules/", "scheduler:DeleteSchedule"],
    },
    "run/notify": { timeoutSeconds: 120, may: ["loadRun", "dynamodb:PutItem", "ssm:GetParameters"] },
  },
  rules: [
    {
      name: "run-ended",
      pattern: {
        source: ["muster"],
        "detail-type": ["Run State Change"],
        detail: { stage: ["${stage}"], state: ["succeeded", "failed", "cancelled"], notifies: [true] },
      },
      target: { function: "run/notify" },
    },
  ],
  routes: [
    { route: postSchedule, function: "schedules/add" },
    { route: getSchedules, function: "schedules/list" },
    { route: deleteSchedule, function: "schedules/remove" },
  ],
};
