import { z } from "zod";
import { watchAgain } from "#services/watches";
import { step } from "../handler.ts";

/** Sends an instance's next watch, from the cursors as they now stand. */
export const handler = step(z.object({ instance: z.string(), turn: z.int() }), ({ instance, turn }, stage) =>
  watchAgain(stage, instance, turn),
);
