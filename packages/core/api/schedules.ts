import { z } from "zod";
import type { Route } from "./route.ts";
import { Submission } from "./submission.ts";

const Name = z.string().regex(/^\w[\w.-]{0,47}$/, "Use up to 48 letters, digits, dots, hyphens and underscores");

const Turn = z.object({
  time: z.iso.datetime().describe("When it was due"),
  outcome: z.enum(["started", "skipped", "refused"]),
  runId: z.string().optional().describe("The latest run that the schedule has started"),
  message: z.string().optional().describe("Why it was refused"),
});

export const ScheduleView = z.object({
  name: z.string(),
  workflow: z.string(),
  cron: z.string(),
  timeZone: z.string(),
  createdBy: z.string(),
  createdAt: z.iso.datetime(),
  next: z.iso.datetime().optional(),
  last: Turn.optional(),
});

export type ScheduleView = z.infer<typeof ScheduleView>;

export const postSchedule = {
  method: "POST",
  path: "/schedules",
  summary: "Run a workflow again and again. `{date}` and `{time}` in its inputs stand for the scheduled time",
  request: z.strictObject({
    name: Name.optional().describe("Default: the workflow's name"),
    cron: z.string().max(200).describe("Five fields, as in crontab"),
    timeZone: z.string().max(50).default("UTC"),
    submission: Submission,
  }),
  response: ScheduleView,
  status: 201,
} satisfies Route;

export const getSchedules = {
  method: "GET",
  path: "/schedules",
  summary: "List schedules, by name",
  request: z.strictObject({}),
  response: z.object({ schedules: z.array(ScheduleView) }),
} satisfies Route;

export const deleteSchedule = {
  method: "DELETE",
  path: "/schedules/{name}",
  summary: "Remove a schedule; its runs stay",
  request: z.strictObject({ name: Name }),
  response: ScheduleView,
} satisfies Route;
