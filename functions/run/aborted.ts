import { z } from "zod";
import { unless } from "#services/errors";
import { restartRun } from "#services/restarts";
import { runIdOfExecution } from "#services/run-ids";
import { step } from "../handler.ts";

/** Stopping an execution skips all its states, so a new one cancels the run and tears it down. */
export const handler = step(z.object({ detail: z.object({ name: z.string() }) }), ({ detail: { name } }, stage) =>
  restartRun(stage, runIdOfExecution(name), name, "ABORTED").catch(unless("NotFoundError")),
);
