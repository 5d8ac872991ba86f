import { z } from "zod";
import type { Route } from "./route.ts";
import { Submission } from "./submission.ts";
import { RunSummary, RunView, TaskView } from "./views.ts";

/** The path parameter of every route under `/runs/{id}`. */
export const RunPath = z.strictObject({ id: z.string().min(1).describe("A run's id, or a unique prefix of it") });

/** Numbers in a query arrive as text. */
export const Count = z.coerce.number<number>().int().nonnegative();

export const postRun = {
  method: "POST",
  path: "/runs",
  summary: "Start a run",
  request: Submission,
  response: RunView,
  status: 202,
} satisfies Route;

export const getRuns = {
  method: "GET",
  path: "/runs",
  summary: "List runs, newest first",
  request: z.strictObject({ limit: Count.min(1).max(10_000).default(20) }),
  response: z.object({ runs: z.array(RunSummary) }),
} satisfies Route;

export const getRun = {
  method: "GET",
  path: "/runs/{id}",
  summary: "Read a run",
  request: RunPath,
  response: RunView,
} satisfies Route;

/** The same route as `getRun`, for a client that already holds a view. */
export const pollRun = {
  ...getRun,
  request: RunPath.extend({ since: Count.optional().describe("Answer null while the run is still at this version") }),
  response: RunView.nullable(),
} satisfies Route;

export const getTasks = {
  method: "GET",
  path: "/runs/{id}/tasks",
  summary: "List a run's tasks, a page at a time",
  request: RunPath.extend({
    job: z.string().optional().describe("Only this job's tasks"),
    from: Count.default(0).describe("How many tasks to leave out: the `next` of the page before"),
    limit: Count.min(1).max(5000).default(1000),
  }),
  response: z.object({ tasks: z.array(TaskView), next: z.int().optional().describe("Absent on the last page") }),
} satisfies Route;

export const postCancel = {
  method: "POST",
  path: "/runs/{id}/cancel",
  summary: "Ask a run to stop; its state changes once its jobs have ended",
  request: RunPath,
  response: RunView,
  status: 202,
} satisfies Route;

export const postUpload = {
  method: "POST",
  path: "/uploads",
  summary: "Get a signed URL to PUT a tar archive of a workflow's files",
  request: z.strictObject({}),
  response: z.object({ archive: z.string().describe("For `upload.archive` when starting a run"), url: z.string() }),
} satisfies Route;
