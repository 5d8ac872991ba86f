import { z } from "zod";
import { Submission } from "#core/api/submission";
import { ConflictError, InputError } from "#core/errors";
import { startRun } from "#services/lifecycle";
import type { Stage } from "#services/stage";
import { step } from "../handler.ts";

const longestCause = 32_768;

async function start(stage: Stage, input: unknown, execution: string): Promise<string> {
  const { data, error } = Submission.safeParse(input);
  if (!data)
    throw new InputError(`The input must be { "workflow": ..., "inputs": { ... } }.\n${z.prettifyError(error)}`);
  const { run } = await startRun(stage, data, { startedBy: `execution ${execution}`, execution });
  // Step Functions frees a name after 90 days, but the run that is named after it stays.
  if (run.state !== "running") throw new ConflictError(`The name ${execution} belongs to run ${run.id}. Use another.`);
  return run.id;
}

/**
 * Makes a run of an execution that was started with a workflow, as from the console. A refusal is a result, since
 * Lambda would wrap an error's message in JSON.
 */
export const handler = step(
  z.object({ input: z.unknown(), execution: z.string() }),
  async ({ input, execution }, stage) => {
    try {
      return { runId: await start(stage, input, execution) };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { refusal: error.message.slice(0, longestCause) };
    }
  },
);
