import { z } from "zod";
import { restartRun } from "#services/restarts";
import { step } from "../handler.ts";

const Turn = z.object({ input: z.object({ runId: z.string() }), execution: z.string() });

/** Passes a long run to a new execution, before this one's history is full. */
export const handler = step(Turn, ({ input, execution }, stage) => restartRun(stage, input.runId, execution));
