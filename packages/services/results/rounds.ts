import { type Delivery, type Item, outage, passing, type Setback } from "#core/results/delivery";
import type { Run } from "#core/run/state";
import { linkFailed } from "#schedulers/parts";
import type { Reply } from "#schedulers/scheduler";
import { unless } from "../errors.ts";
import { getObject, putObject, scratchPrefix } from "../objects.ts";
import { pack, unpack } from "../packing.ts";
import type { Stage } from "../stage.ts";

/** The files that one command moves. Sending and settling both write how each has fared into `items`. */
export interface Round {
  stage: Stage;
  run: Run;
  chore: number;
  workdir: string;
  items: Item[];
}

/** `round` has the positions of the items that the latest command is about. */
export type Progress = Delivery & { round?: number[] };

export const progressKey = (run: Run, chore: number) => `${scratchPrefix}${run.id}-g${run.generation}-c${chore}`;

/** S3 denies a missing key to a function that may not list. */
export async function loadProgress(stage: Stage, run: Run, chore: number): Promise<Progress | undefined> {
  const bytes = await getObject(stage, progressKey(run, chore)).catch(unless("NoSuchKey", "AccessDenied"));
  return bytes && unpack<Progress>(bytes);
}

export function storeProgress(stage: Stage, run: Run, chore: number, progress: Progress): Promise<void> {
  return putObject(stage, progressKey(run, chore), pack(progress));
}

/** Why a command left work undone, in its own last words. */
export function setbackOf({ exitCode, stderr }: Reply, what = ""): Setback {
  const lines = [...new Set(stderr.split("\n").filter((line) => line.trim() && !/broken pipe/i.test(line)))];
  const message = `${what}${lines.slice(-3).join(" ") || "The transfer was cut off."}`;
  return exitCode === linkFailed ? outage(message) : passing(message);
}
