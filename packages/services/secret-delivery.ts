import { randomUUID } from "node:crypto";
import type { Cluster } from "#core/plan";
import type { Snapshot } from "#core/run/state";
import { secretsOn } from "#core/secrets";
import { secretsObject, withSecrets } from "#schedulers/secrets";
import { putObject, scratchPrefix, signedDelete, signedGet } from "./objects.ts";
import { readSecrets } from "./secrets.ts";
import type { Stage } from "./stage.ts";

/** Adds to the steps that open a cluster those that bring its jobs' secrets. The command holds only signed URLs. */
export async function bringingSecrets(stage: Stage, snapshot: Snapshot, cluster: Cluster, opening: string[]) {
  const names = secretsOn(snapshot.plan, cluster.name);
  if (names.length === 0) return opening;
  const key = `${scratchPrefix}${randomUUID()}.secrets`;
  await putObject(stage, key, secretsObject(names, await readSecrets(stage, snapshot.run.environment, names)));
  const urls = { get: await signedGet(stage, key), delete: await signedDelete(stage, key) };
  return withSecrets(opening, snapshot, cluster, urls);
}
