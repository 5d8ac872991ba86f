import { z } from "zod";
import type { Route } from "./route.ts";
import { RunPath } from "./runs.ts";
import { Submission } from "./submission.ts";
import { Ticket } from "./tickets.ts";
import { RunView } from "./views.ts";

const causes = {
  new: "new",
  failed: "failed",
  cancelled: "cancelled",
  asked: "asked for",
  definition: "definition changed",
  input: "input changed",
  file: "file changed",
  upstream: "upstream runs again",
  gone: "output gone",
  publish: "publish only",
} as const;

const Redo = z.object({
  job: z.string(),
  cause: z.keyof(z.object(causes)),
  detail: z.string().optional().describe("Such as the key or the file that changed"),
  tasks: z.int(),
});

export type Redo = z.infer<typeof Redo>;

export const whyRedone = ({ cause, detail }: Redo) => causes[cause] + (detail ? `: ${detail}` : "");

const Resumption = z.object({
  redo: z.array(Redo).describe("What runs again and why, in the order of the graph"),
  kept: z.int().describe("How many tasks do not"),
  warnings: z.array(z.string()),
  run: RunView,
});

export type Resumption = z.infer<typeof Resumption>;

const errandFields = { ticket: z.string().optional(), environment: Submission.shape.environment };

export const postResume = {
  method: "POST",
  path: "/runs/{id}/resume",
  summary: "Go on with a run that has ended. While the answer is a ticket, ask again with that ticket added",
  request: RunPath.extend({
    submission: Submission.omit({ environment: true, simulate: true }).optional().describe("Default: as it last ran"),
    keep: z.array(z.string()).default([]).describe("Jobs whose succeeded tasks stay, whatever has changed"),
    redo: z.array(z.string()).default([]).describe("Jobs that run again in any case"),
    dryRun: z.boolean().default(false).describe("Only say what would run"),
    ...errandFields,
  }),
  response: z.union([Ticket, Resumption]),
} satisfies Route;

export type ResumeRequest = z.output<typeof postResume.request>;

export const getOrigin = {
  method: "GET",
  path: "/runs/{id}/origin",
  summary: "Read what a run was given beside its workflow, to resume it with a changed one",
  request: RunPath,
  response: Submission.pick({ earlierInputs: true, clusters: true, local: true }),
} satisfies Route;

const Cleaning = z.object({ removed: z.array(z.object({ cluster: z.string(), workdir: z.string() })) });

export type Cleaning = z.infer<typeof Cleaning>;

export const postClean = {
  method: "POST",
  path: "/runs/{id}/clean",
  summary: "Remove an ended run's folders and saved files. While the answer is a ticket, ask again with it added",
  request: RunPath.extend(errandFields),
  response: z.union([Ticket, Cleaning]),
} satisfies Route;
