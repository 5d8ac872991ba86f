import { z } from "zod";
import { awaitChange } from "#services/runs";
import { step } from "../handler.ts";

const Waiting = z.object({ input: z.object({ runId: z.string(), version: z.int() }), token: z.string() });

/** Leaves the task token with the run, for whoever changes it next. */
export const handler = step(Waiting, ({ input, token }, stage) =>
  awaitChange(stage, input.runId, input.version, token),
);
