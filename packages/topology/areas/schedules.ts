import { deleteSchedule, getSchedules, postSchedule } from "#core/api/schedules";
import type { Area } from "../types.ts";

/** What EventBridge Scheduler calls for users' schedules. */
export const scheduleTarget = "schedules/turn";

export const schedules: Area = {
  functions: {
    "schedules/add": {
      timeoutSeconds: 29,
      memoryMiB: 2048,
      may: ["planOf", "dynamodb:GetItem", "dynamodb:PutItem", "s3:PutObject schedules/", "scheduler:CreateSchedule"],
    },
    "schedules/list": { timeoutSeconds: 29, may: ["dynamodb:Query"] },
    "schedules/remove": {
      timeoutSeconds: 29,
      may: ["dynamodb:GetItem", "dynamodb:DeleteItem", "s3:DeleteObject schedules/", "scheduler:DeleteSchedule"],
    },
    [scheduleTarget]: {
      timeoutSeconds: 120,
      memoryMiB: 2048,
      may: ["startRun", "s3:GetObject schedules/", "scheduler:DeleteSchedule"],
    },
  },
  routes: [
    { route: postSchedule, function: "schedules/add" },
    { route: getSchedules, function: "schedules/list" },
    { route: deleteSchedule, function: "schedules/remove" },
  ],
};
