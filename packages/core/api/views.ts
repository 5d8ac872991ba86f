import { z } from "zod";
import { reasons } from "../plan.ts";

const Time = z.iso.datetime();
const RunState = z.enum(["running", "succeeded", "failed", "cancelled"]);
const TaskState = z.enum(["pending", "queued", "running", "succeeded", "failed", "cancelled", "skipped"]);

const outcome = {
  reason: z.enum(reasons).optional(),
  exitCode: z.int().optional(),
  message: z.string().optional().describe("Why it waits or why it failed, as a sentence"),
  attempts: z.int(),
  readyAt: Time.optional().describe("When all that it needs had ended"),
  queuedAt: Time.optional(),
  startedAt: Time.optional(),
  endedAt: Time.optional(),
};

export const RunSummary = z.object({
  id: z.string(),
  name: z.string(),
  state: RunState,
  stopping: z.boolean().describe("Its jobs are being stopped"),
  simulated: z.boolean(),
  startedBy: z.string(),
  createdAt: Time,
  endedAt: Time.optional(),
  tasks: z.partialRecord(TaskState, z.int()).describe("How many tasks are in each state"),
});

export const JobView = z.object({
  state: z.enum([...TaskState.options, "publishing"]),
  cluster: z.string(),
  needs: z.array(z.string()),
  each: z.string().optional(),
  ...outcome,
  tasks: z.partialRecord(TaskState, z.int()),
  failedTask: z.int().optional().describe("The task that `reason`, `exitCode` and `logTail` are about"),
  logTail: z.string().optional(),
  published: z.array(z.string()).optional().describe("Where its files went"),
});

export const ClusterView = z.object({
  scheduler: z.string(),
  state: z.enum(["unused", "opening", "open", "closing", "closed"]),
  provisioned: z.boolean(),
  workdir: z.string().optional(),
  removed: z.boolean().optional().describe("`muster clean` or `cleanup: true` has removed `workdir`"),
  address: z.string().optional().describe("The head of a provisioned cluster"),
  unreachableSince: Time.optional(),
  message: z.string().optional().describe("What is wrong, or worth knowing"),
  nodes: z.array(
    z.object({ name: z.string(), type: z.string().optional(), startedAt: Time, endedAt: Time.optional() }),
  ),
});

export const RunView = RunSummary.extend({
  version: z.int().describe("Grows with every change"),
  resumedAt: Time.optional().describe("When it was last resumed"),
  message: z.string().optional().describe("Why the run as a whole stopped"),
  inputs: z.record(z.string(), z.string()),
  clusters: z.record(z.string(), ClusterView),
  jobs: z.record(z.string(), JobView).describe("By name; `needs` gives their order"),
});

export const TaskView = z.object({
  job: z.string(),
  index: z.int(),
  state: TaskState,
  values: z.record(z.string(), z.string()),
  ...outcome,
  node: z.string().optional(),
  outputs: z.array(z.string()).optional().describe("The paths or globs that it must leave, under the run's folder"),
});

export type RunSummary = z.infer<typeof RunSummary>;
export type JobView = z.infer<typeof JobView>;
export type ClusterView = z.infer<typeof ClusterView>;
export type RunView = z.infer<typeof RunView>;
export type TaskView = z.infer<typeof TaskView>;
