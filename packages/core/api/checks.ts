import { z } from "zod";
import type { Route } from "./route.ts";
import { Submission } from "./submission.ts";
import { Ticket } from "./tickets.ts";

export const Finding = z.object({
  check: z.string().describe("What was tried, such as `folder`"),
  job: z.string().optional().describe("The job whose settings were tried"),
  state: z.enum(["ok", "untried", "failed"]),
  message: z.string(),
  fix: z.string().optional(),
});

export type Finding = z.infer<typeof Finding>;

export const postCheck = {
  method: "POST",
  path: "/checks",
  summary: "Start trying one cluster of a workflow",
  status: 202,
  request: z.object({
    submission: Submission,
    cluster: z.string(),
    waitSeconds: z.int().min(0).max(1800).describe("How long a trial job may wait in the queue"),
  }),
  response: Ticket,
} satisfies Route;

export const getCheck = {
  method: "GET",
  path: "/checks/{ticket}",
  summary: "Read what a check found. While the answer is its ticket, ask again",
  request: Ticket,
  response: z.union([Ticket, z.object({ findings: z.array(Finding) })]),
} satisfies Route;
