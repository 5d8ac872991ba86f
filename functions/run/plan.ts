import { z } from "zod";
import { Submission } from "#core/api/submission";
import { InputError } from "#core/errors";
import { startRun } from "#services/lifecycle";
import { step } from "../handler.ts";

/** Makes a run of an execution that was started with a workflow, as from the console. */
export const handler = step(
  z.object({ input: z.unknown(), execution: z.string() }),
  async ({ input, execution }, stage) => {
    const { data, error } = Submission.safeParse(input);
    if (!data)
      throw new InputError(`The input must be { "workflow": ..., "inputs": { ... } }.\n${z.prettifyError(error)}`);
    const { run } = await startRun(stage, data, { startedBy: `execution ${execution}`, execution });
    return { runId: run.id };
  },
);
