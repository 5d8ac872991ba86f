import type { ChoreWork, Run } from "./state.ts";

export const machineOf = {
  open: "provision",
  grow: "provision",
  shrink: "teardown",
  close: "teardown",
  publish: "publish",
  store: "publish",
  bring: "publish",
  save: "publish",
} as const;

/** Begins a cluster's message for as long as its teardown fails. */
export const retryingTeardown = "The teardown is being tried again.";

export function choreExecutionName(run: Run, number: number, strikes: number): string {
  return `${run.id}-g${run.generation}-c${number}-e${strikes + 1}`;
}

export function addChore(run: Run, cluster: string, work: ChoreWork): void {
  const number = ++run.serial;
  run.chores[number] = { ...work, cluster, execution: choreExecutionName(run, number, 0), strikes: 0 };
}

export function hasChore(run: Run, cluster: string, action?: ChoreWork["action"]): boolean {
  return Object.values(run.chores).some((chore) => chore.cluster === cluster && (!action || chore.action === action));
}
