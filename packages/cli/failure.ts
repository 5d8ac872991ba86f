import { CommanderError } from "commander";
import { ClusterError, InputError } from "#core/errors";
import { StackError } from "#local/home";
import { note, printable, printJson } from "./output.ts";

/** The stack gave no usable answer. */
export class UnreachableError extends Error {
  override name = "UnreachableError";
}

export const exitCodes = { failed: 1, badInput: 2, unreachable: 3, interrupted: 130 };

export function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : exitCodes.badInput;
  if (error instanceof ClusterError) return exitCodes.failed;
  if (error instanceof InputError) return exitCodes.badInput;
  return error instanceof UnreachableError || error instanceof StackError ? exitCodes.unreachable : exitCodes.failed;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Prints the error that ended a verb. Only one that Muster did not foresee shows its stack. */
export function explain(error: unknown, { json }: { json: boolean }): void {
  const exitCode = exitCodeOf(error);
  if (exitCode === 0) return;
  const problems = error instanceof InputError && "problems" in error ? error.problems : undefined;
  if (json) printJson({ error: { message: messageOf(error), exitCode, problems } });
  if (error instanceof CommanderError) return; // Commander has printed it.
  const unforeseen = exitCode === exitCodes.failed && error instanceof Error && !(error instanceof ClusterError);
  note(printable((unforeseen && error.stack) || messageOf(error)));
}
