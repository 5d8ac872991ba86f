import { randomUUID } from "node:crypto";
import { type Cleaning, postClean } from "#core/api/resume";
import { redeem } from "#core/api/tickets";
import { call } from "../client.ts";
import { lendEnvironment } from "../environment.ts";
import type { JsonOption } from "../options.ts";
import { print, printable, printJson } from "../output.ts";

export async function clean(id: string, { json }: JsonOption): Promise<void> {
  const [environment, idempotencyKey] = [await lendEnvironment(), randomUUID()];
  const cleaning = await redeem<Cleaning>((ticket) => call(postClean, { id, environment, ticket }, { idempotencyKey }));
  if (json) return printJson(cleaning);
  for (const { cluster, workdir } of cleaning.removed) print(printable(`Removed ${workdir} on ${cluster}.`));
  if (cleaning.removed.length === 0) print("There was no folder to remove.");
}
