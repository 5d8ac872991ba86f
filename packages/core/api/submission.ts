import { z } from "zod";

const Texts = z.record(z.string(), z.string());

/** All that it takes to start a run. Only `workflow` is required. */
export const Submission = z.strictObject({
  workflow: z.union([z.string(), z.record(z.string(), z.unknown())]).describe("YAML text, an object or an s3:// URL"),
  filename: z.string().optional().describe("Shown in errors, and the default for the workflow's name"),
  inputs: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  earlierInputs: Texts.optional().describe("Under `inputs`. Those that the workflow no longer declares are ignored"),
  clusters: z.object({ filename: z.string(), text: z.string() }).optional().describe("Replaces clusters by name"),
  local: z
    .object({ cpus: z.int().positive(), memoryMiB: z.int().positive(), gpus: z.int().nonnegative() })
    .optional()
    .describe("Run everything on the stack's own machine, which has this size"),
  tables: Texts.optional().describe("The text of each sweep table, by its path in the workflow"),
  upload: z.object({ archive: z.string(), digests: Texts }).optional().describe("The uploaded `files`"),
  environment: z.string().optional().describe("Local stack only: the file with the submitter's environment"),
  simulate: z.boolean().optional(),
});

export type Submission = z.infer<typeof Submission>;
