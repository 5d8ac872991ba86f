import type { QueueRow, Reply, SubmitOutcome } from "./scheduler.ts";

/** How a scheduler words the outcomes of a submit. The first pattern to match counts, in this order. */
export interface SubmitWording {
  /** A whole line of stdout. */
  id: RegExp;
  unknown: RegExp;
  limit: RegExp;
  refused: RegExp;
  vague?: RegExp;
  later: RegExp;
}

export function readSubmit(wording: SubmitWording, { exitCode, stdout, stderr }: Reply): SubmitOutcome {
  const said = stderr.trim();
  if (exitCode === 0) {
    const [id, ...others] = linesOf(stdout).filter((line) => wording.id.test(line));
    if (id && others.length === 0) return { outcome: "accepted", id, ...(said && { warning: said }) };
    return { outcome: "unknown", message: `The scheduler did not answer with one job id: ${stdout.trim()}` };
  }
  const message = said || stdout.trim() || `The submit command ended with exit code ${exitCode}.`;
  const interrupted = [124, 129, 130, 137, 141, 143].includes(exitCode);
  if (interrupted || wording.unknown.test(message)) return { outcome: "unknown", message };
  if (wording.limit.test(message)) return { outcome: "later", message, limit: true };
  if (wording.refused.test(message)) return { outcome: "refused", message };
  if (wording.vague?.test(message)) return { outcome: "later", message, vague: true };
  return { outcome: wording.later.test(message) ? "later" : "refused", message };
}

/** Reads each line by itself, as fields between `|`, so that one bad row cannot affect another. */
export function readRows(stdout: string, readRow: (fields: string[]) => QueueRow | undefined): QueueRow[] {
  return linesOf(stdout).flatMap((line) => readRow(line.split("|")) ?? []);
}

function linesOf(text: string): string[] {
  return text.split("\n").map((line) => line.trim());
}
