import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { secretVariable } from "#core/secrets";
import { listSchedules } from "#services/schedules";
import type { Stage } from "#services/stage";
import type { BusEvent } from "./bus.ts";
import { settings } from "./settings.ts";
import { type Operation, operation, ServiceError } from "./wire.ts";

/** A file is written before its run is stored, and a large upload may come between the two. */
const graceMillis = 60 * 60_000;

const fileOf = (home: string, id: string) => join(home, "environments", basename(id));

/** Parameter Store: `<prefix><environment>/<name>` is `MUSTER_SECRET_<NAME>` in that saved environment. */
export function parameterOperations(home: string): Record<string, Operation> {
  function find(Name: string) {
    const [, id, secret] = /^(\w+)\/(.+)$/.exec(Name.slice(settings.secretPrefix.length)) ?? [];
    if (!Name.startsWith(settings.secretPrefix) || !id || !secret || !existsSync(fileOf(home, id))) return undefined;
    const start = `${secretVariable(secret)}=`;
    const entries = readFileSync(fileOf(home, id), "utf8").split("\0");
    const entry = entries.find((it) => it.startsWith(start));
    return entry && { Name, Type: "SecureString", Value: entry.slice(start.length) };
  }

  return {
    GetParameter: operation(z.object({ Name: z.string() }), ({ Name }) => {
      const Parameter = find(Name);
      if (!Parameter) throw new ServiceError("ParameterNotFound", `No parameter ${Name}.`);
      return { Parameter };
    }),
    GetParameters: operation(z.object({ Names: z.array(z.string()).min(1).max(10) }), ({ Names }) => ({
      Parameters: Names.flatMap((name) => find(name) || []),
      InvalidParameters: Names.filter((name) => !find(name)),
    })),
  };
}

/** Only ever inside the home's own folder, whatever path the run gave. */
export function removeEnvironment(home: string, path: string): void {
  if (/^\w+$/.test(basename(path))) rmSync(fileOf(home, path), { force: true });
}

const RunEnded = z.object({ state: z.enum(["succeeded", "failed", "cancelled"]), environment: z.string() });

/** Removes an ended run's environment, once its webhooks have read their secrets from it. A schedule keeps its own. */
export async function forgetEnvironment(home: string, stage: Stage, event: BusEvent, handling: Promise<unknown>[]) {
  const ended = event["detail-type"] === "Run State Change" && RunEnded.safeParse(event.detail).data;
  if (!ended) return;
  await Promise.all(handling);
  const isKept = (await listSchedules(stage)).some(({ environment }) => environment === ended.environment);
  if (!isKept) removeEnvironment(home, ended.environment);
}

/** The ids of the saved environments that are too old to belong to a submission still under way. */
export function settledEnvironments(home: string): string[] {
  const folder = join(home, "environments");
  const ids = existsSync(folder) ? readdirSync(folder) : [];
  return ids.filter((id) => Date.now() - statSync(join(folder, id)).mtimeMs > graceMillis);
}
