import { z } from "zod";
import { at } from "#core/plan";
import type { Snapshot } from "#core/run/state";
import { readCall } from "#services/calls";
import { CommandRef } from "#services/commands";
import { messageIn } from "#services/machines";
import type { Stage } from "#services/stage";

/** All that a chore's execution holds. `call` is the command that its last call made, and `error` what it caught. */
export const ChoreRef = z.object({
  runId: z.string(),
  chore: z.int(),
  call: z.object({ command: CommandRef.optional() }).optional(),
  error: z.object({ Error: z.string(), Cause: z.string().optional() }).optional(),
});

export const ChoreCall = z.object({ input: ChoreRef, token: z.string() });

/** The chore has been ended or dropped. The execution catches this and ends too. */
class StaleChore extends Error {
  override name = "StaleChore";
}

export function choreIn({ plan, run }: Snapshot, number: number) {
  const chore = run.chores[number];
  if (!chore) throw new StaleChore(`Run ${run.id} has no chore ${number}.`);
  return { chore, cluster: at(plan.clusters, chore.cluster), state: at(run.clusters, chore.cluster) };
}

/** The reply to the chore's last call, unless it made none or that call failed. */
export async function replyOf(stage: Stage, { call, error }: Pick<z.infer<typeof ChoreRef>, "call" | "error">) {
  return call?.command && !error ? readCall(stage, call.command) : undefined;
}

export function messageOf({ Error: name, Cause = name }: NonNullable<z.infer<typeof ChoreRef>["error"]>): string {
  return messageIn(Cause);
}
