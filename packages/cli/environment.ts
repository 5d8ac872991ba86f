import { rmSync } from "node:fs";
import { constants } from "node:os";
import { InputError } from "#core/errors";
import { saveEnvironment } from "#local/launch";
import { deployedApi } from "./connection.ts";

/** This shell's environment, saved for the local stack. It may hold keys, so a deployed one never gets it. */
export const ownEnvironment = async () => (deployedApi() ? undefined : saveEnvironment());

/** A run removes its saved environment when it ends. One that no run took must not wait for a sweep. */
export function dropEnvironment(path: string | undefined): void {
  if (path) rmSync(path, { force: true });
}

/** Lets the local stack reach clusters as this shell would, with its SSH agent, until this process ends. */
export async function lendEnvironment(): Promise<string | undefined> {
  const path = await ownEnvironment();
  if (!path) return undefined;
  process.on("exit", () => dropEnvironment(path));
  // A signal would end the process without its exit handlers, unless the verb itself listens for it.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => process.listenerCount(signal) === 1 && process.exit(128 + constants.signals[signal]));
  }
  return path;
}

/** Lends it for one request only, since `muster ui` outlives the hour for which the stack leaves such a file alone. */
export async function withEnvironment<Answer>(ask: (environment?: string) => Promise<Answer>): Promise<Answer> {
  const environment = await ownEnvironment();
  return ask(environment).finally(() => dropEnvironment(environment));
}

/** For `.catch`: a request that was refused has started nothing. */
export function dropIfRefused(environment: string | undefined) {
  return (error: unknown): never => {
    if (error instanceof InputError) dropEnvironment(environment);
    throw error;
  };
}
