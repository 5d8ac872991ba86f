import { liveRuns } from "#services/run-lists";
import { removeEnvironment, settledEnvironments } from "./environments.ts";
import type { Stack } from "./stack.ts";

/** Whether anything would be left unattended if the stack ended. */
export async function hasWork(stack: Stack): Promise<boolean> {
  return stack.executions().length > 0 || stack.hasNodes() || (await liveRuns(stack.stage)).length > 0;
}

/** Removes the saved environments that nothing uses. */
export async function sweepEnvironments(stack: Stack, home: string): Promise<void> {
  if (await hasWork(stack)) return;
  for (const path of settledEnvironments(home)) removeEnvironment(home, path);
}
