import { z } from "zod";
import type { Route } from "./route.ts";
import { Count, RunPath } from "./runs.ts";

export const ManifestEntry = z.object({
  path: z.string().describe("Under the run's folder"),
  size: z.int().describe("In bytes"),
  sha256: z.string().optional().describe("Absent for a file that was still being written when its nodes went"),
  cluster: z.string(),
  job: z.string(),
  task: z.int().optional().describe("The task's index. Absent where several tasks name this file"),
  inputs: z.record(z.string(), z.string()).describe("The run's inputs and the task's sweep values, as they were then"),
  to: z.string().optional().describe("Where it was published. Absent: an output saved in the stack's own bucket"),
  at: z.iso.datetime(),
});

export type ManifestEntry = z.infer<typeof ManifestEntry>;

export const getManifest = {
  method: "GET",
  path: "/runs/{id}/manifest",
  summary: "List the files that a run has published or saved, a page at a time",
  request: RunPath.extend({
    job: z.string().optional().describe("Only this job's files"),
    from: Count.default(0).describe("How many files to leave out: the `next` of the page before"),
    limit: Count.min(1).max(2000).default(1000),
  }),
  response: z.object({
    files: z.array(ManifestEntry),
    total: z.int(),
    next: z.int().optional().describe("Absent on the last page"),
  }),
} satisfies Route;
