import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { pollRun } from "#core/api/runs";
import type { RunView } from "#core/api/views";
import { total } from "#core/counts";
import { call, isTransient } from "../client.ts";
import { deployedApi } from "../connection.ts";
import { exitCodes } from "../failure.ts";
import type { JsonOption } from "../options.ts";
import { colours, note, noteColours, print, printJson, warn } from "../output.ts";
import { openProgress, type Progress } from "./progress.ts";
import { command, report } from "./report.ts";

export interface FollowOptions extends JsonOption {
  detach?: boolean;
}

const outageMillis = 120_000;

/** A small part of the time spent so far, so that short runs end promptly; more for a run that is costly to read. */
function pauseMillis(run: RunView, followedMillis: number): number {
  const [least, most] = deployedApi() ? [500, 5000] : [25, 1000];
  const size = Object.keys(run.jobs).length / 5 + total(run.tasks) / 100;
  return Math.max(least, size, Math.min(most, followedMillis / 40));
}

async function poll(run: RunView, progress: Progress): Promise<RunView> {
  const newer = await pRetry(() => call(pollRun, { id: run.id, since: run.version }), {
    retries: Infinity,
    maxTimeout: 5000,
    maxRetryTime: outageMillis,
    shouldRetry: ({ error, attemptNumber }) => {
      if (!isTransient(error)) return false;
      progress.clear();
      if (attemptNumber === 1) warn(`${error.message}. Still trying.`);
      return true;
    },
  });
  return newer ?? run;
}

function waysBack({ id, stopping }: RunView): string {
  const follow = `  Follow it:  ${command(`status ${id} --watch`)}`;
  if (stopping) return `Run ${id} is still stopping.\n${follow}`;
  return `Run ${id} goes on.\n${follow}\n  Cancel it:  ${command(`cancel ${id}`)}`;
}

/** Shows progress until the run ends. If the CLI ends first, for whatever reason, it says how to come back. */
export async function untilEnded(first: RunView): Promise<RunView> {
  if (first.state !== "running") return first;
  let run = first;
  const began = performance.now();
  const progress = await openProgress();
  const interrupt = () => process.exit();
  const leave = () => {
    progress.clear();
    note(`\n${waysBack(run)}`);
  };
  process.exitCode = exitCodes.interrupted;
  process.on("SIGINT", interrupt).on("exit", leave);
  try {
    progress.show(run);
    while (run.state === "running") {
      await sleep(pauseMillis(run, performance.now() - began));
      run = await poll(run, progress);
      progress.show(run);
    }
  } finally {
    progress.clear();
  }
  process.off("SIGINT", interrupt).off("exit", leave);
  process.exitCode = 0;
  return run;
}

/** How `run`, `resume` and `status --watch` end: progress, the report and the exit code. */
export async function follow(first: RunView, { json, detach, all }: FollowOptions & { all?: boolean }): Promise<void> {
  if (detach) {
    note(waysBack(first));
    return json ? printJson(first) : print(first.id);
  }
  const run = await untilEnded(first);
  if (run.state !== "succeeded") process.exitCode = exitCodes.failed;
  if (!json) return print(report(run, colours, all));
  if (run.state !== "succeeded") note(report(run, noteColours, all));
  printJson(run);
}
