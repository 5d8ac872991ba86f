import { rm } from "node:fs/promises";
import { saveEnvironment } from "#local/launch";
import { deployedApi } from "../connection.ts";

/** This shell's environment, saved for the local stack. A deployed one never gets it. */
export const ownEnvironment = async () => (deployedApi() ? undefined : saveEnvironment());

/** Saves it for one request only, since `muster ui` outlives the hour for which the stack leaves such a file alone. */
export async function withEnvironment<Answer>(ask: (environment?: string) => Promise<Answer>): Promise<Answer> {
  const environment = await ownEnvironment();
  return ask(environment).finally(() => environment && rm(environment, { force: true }));
}
