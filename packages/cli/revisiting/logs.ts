import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { getLog, type LogPiece } from "#core/api/logs";
import { redeem } from "#core/api/tickets";
import { ConflictError } from "#core/errors";
import { call, isTransient } from "../client.ts";
import { deployedApi } from "../connection.ts";
import { lendEnvironment } from "../environment.ts";
import { note, warn } from "../output.ts";
import { readPiece } from "../transfer.ts";

interface LogsOptions {
  task?: number;
  member?: string;
  tail?: number;
  stderr?: boolean;
  follow?: boolean;
}

const tailBytes = 500_000;

async function printPiece({ url, range, release }: LogPiece): Promise<void> {
  if (!url) return;
  for await (const chunk of readPiece({ url, range, release })) {
    if (!process.stdout.write(chunk)) await once(process.stdout, "drain");
  }
}

/** A link that drops, or nodes that go just as they are asked, must not end a long wait. */
function throughOutages(ask: () => Promise<LogPiece>): Promise<LogPiece> {
  return pRetry(ask, {
    retries: Infinity,
    maxTimeout: 15_000,
    maxRetryTime: 15 * 60_000,
    shouldRetry: ({ error, attemptNumber }) => {
      if (!(error instanceof ConflictError || isTransient(error))) return false;
      if (attemptNumber === 1) warn(`${error.message.replace(/\.?$/, ".")} Still trying.`);
      return true;
    },
  });
}

/** Each look is a command on the cluster, so a quiet log is looked at less and less often. */
function pauseMillis(quietMillis: number): number {
  const [least, most] = deployedApi() ? [2000, 15_000] : [200, 3000];
  return Math.min(most, Math.max(least, quietMillis / 10));
}

export async function logs(id: string, job: string, options: LogsOptions): Promise<void> {
  const { task, member, stderr, follow } = options;
  let lines = options.tail;
  const stream = stderr ? "stderr" : "stdout";
  const environment = await lendEnvironment();
  const printed = new Map<string | undefined, number>();
  let log: string | undefined;
  let [heardAt, wanted] = [Date.now(), Infinity];
  for (;;) {
    const request = {
      id,
      job,
      task,
      member,
      stream,
      log,
      tail: lines === undefined ? undefined : tailBytes,
      offset: printed.get(log),
      environment,
    } as const;
    const ask = () => redeem<LogPiece>((ticket) => call(getLog, { ...request, ticket }));
    const piece = await (follow && printed.size > 0 ? throughOutages(ask) : ask());
    await printPiece(piece);
    if (lines)
      process.stdout.write(
        (piece.text ?? "")
          .split(/(?<=\n)/)
          .slice(-lines)
          .join(""),
      );
    lines = undefined;
    if (piece.url) heardAt = Date.now();
    log = piece.log;
    printed.set(log, piece.next);

    // A log may grow faster than it can be read.
    if (!follow) wanted = Math.min(wanted, piece.size);
    if (piece.next < Math.min(piece.size, wanted)) continue;
    if (follow && piece.latest !== log) {
      log = piece.latest;
      if (log && piece.attempt > 1) note(`Attempt ${piece.attempt}:`);
    } else if (follow && !piece.ended) await sleep(pauseMillis(Date.now() - heardAt));
    else return log ? undefined : note(`${job} has no log, since it has not run.`);
  }
}
