import { z } from "zod";
import type { Route } from "./route.ts";
import { RunPath } from "./runs.ts";
import { Submission } from "./submission.ts";
import { Ticket } from "./tickets.ts";

const OnCluster = RunPath.extend({
  cluster: z.string(),
  ticket: z.string().optional(),
  environment: Submission.shape.environment,
});

const Piece = z.object({
  url: z.string().describe("Signed, for GET"),
  range: z.string().optional().describe("The Range header to send with `url`"),
  release: z.string().optional().describe("Signed: DELETE this copy once it has been read"),
});

export type Piece = z.infer<typeof Piece>;

const again = "While the answer is a ticket, ask again with that ticket added";

export const getOutputs = {
  method: "GET",
  path: "/runs/{id}/outputs",
  summary: `List the outputs that a run's ended tasks have on one cluster. ${again}`,
  request: OnCluster.extend({ job: z.string().optional().describe("Only this job's") }),
  response: z.union([
    Ticket,
    z.object({
      list: Piece.describe("A JSON list of `{ path, size, mode, sha256 }`; an empty folder's path ends in /"),
      problem: z.string().optional().describe("Why the list is not complete"),
    }),
  ]),
} satisfies Route;

export const mostSlices = 2000;

export const postOutputs = {
  method: "POST",
  path: "/runs/{id}/outputs",
  summary: `Read stretches of outputs, up to 1 GiB in all. ${again}`,
  request: OnCluster.extend({
    slices: z
      .array(z.strictObject({ path: z.string(), start: z.int().min(0), size: z.int().min(0) }))
      .max(mostSlices)
      .default([]),
  }),
  response: z.union([Ticket, z.object({ pieces: z.array(Piece).describe("The stretches' bytes, end to end") })]),
} satisfies Route;
