import { z } from "zod";
import type { Route } from "./route.ts";
import { Count, RunPath } from "./runs.ts";
import { Submission } from "./submission.ts";
import { Ticket } from "./tickets.ts";

export const LogPiece = z.object({
  log: z.string().optional().describe("Names this attempt's log. Absent: no attempt has reached a cluster"),
  latest: z.string().optional().describe("The latest attempt's log. Any other has stopped growing"),
  attempt: z.int().describe("The number of the latest attempt"),
  ended: z.boolean().describe("The task had ended before this piece was read"),
  size: z.int().describe("Of the whole log, in bytes"),
  next: z.int().describe("The `offset` of the next piece"),
  url: z.string().optional().describe("Signed: GET the bytes from `offset` up to `next`. Absent if there are none"),
  range: z.string().optional().describe("The Range header to send with `url`"),
  release: z.string().optional().describe("Signed: DELETE this copy once it has been read"),
  text: z.string().optional().describe("With `tail`, in place of `url`"),
});

export type LogPiece = z.infer<typeof LogPiece>;

export const getLog = {
  method: "GET",
  path: "/runs/{id}/log",
  summary: "Read a piece of a task's log. While the answer is a ticket, ask again with that ticket added",
  request: RunPath.extend({
    job: z.string(),
    task: Count.optional().describe("The task's index, which a sweep needs"),
    member: z.string().optional().describe("In a job with roles, only this member's output: ROLE, or ROLE:INDEX"),
    stream: z.enum(["stdout", "stderr"]).default("stdout"),
    offset: Count.default(0),
    tail: Count.min(1).max(500_000).optional().describe("Give this many of the last bytes, as text"),
    log: z
      .string()
      .regex(/^\d+-\d+-\d+$/)
      .optional()
      .describe("Stay with the attempt of an earlier piece. Default: the latest"),
    ticket: z.string().optional(),
    environment: Submission.shape.environment,
  }),
  response: z.union([Ticket, LogPiece]),
} satisfies Route;

export type LogRequest = z.output<typeof getLog.request>;
