import { rmSync } from "node:fs";
import { constants } from "node:os";
import type { Submission } from "#core/api/submission";
import { InputError } from "#core/errors";
import { saveEnvironment } from "#local/launch";
import { deployedApi } from "./connection.ts";
import { uploadFiles } from "./files.ts";
import type { Reading } from "./reading.ts";

/** Uploads the workflow's files. This shell's environment may hold keys, so only the local stack gets it. */
export async function completeSubmission({ submission, plan, folder }: Reading): Promise<Submission> {
  if (submission.local && deployedApi()) {
    throw new InputError("--local runs on this machine's stack, but --api or MUSTER_API names another.");
  }
  const upload = await uploadFiles(plan, folder);
  return { ...submission, upload, environment: deployedApi() ? undefined : await saveEnvironment() };
}

/** Lets the local stack reach clusters as this shell would, with its SSH agent, until this process ends. */
export async function lendEnvironment(): Promise<string | undefined> {
  if (deployedApi()) return undefined;
  const path = await saveEnvironment();
  process.on("exit", () => dropEnvironment(path));
  // A signal would end the process without its exit handlers, unless the verb itself listens for it.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => process.listenerCount(signal) === 1 && process.exit(128 + constants.signals[signal]));
  }
  return path;
}

/** A run removes its saved environment when it ends. One that no run took may hold keys, and must not wait for a sweep. */
export function dropEnvironment(path: string | undefined): void {
  if (path) rmSync(path, { force: true });
}

/** For `.catch`: a request that was refused has started nothing. */
export function dropIfRefused(environment: string | undefined) {
  return (error: unknown): never => {
    if (error instanceof InputError) dropEnvironment(environment);
    throw error;
  };
}
