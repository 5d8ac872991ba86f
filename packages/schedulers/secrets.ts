import { at, type Cluster } from "#core/plan";
import type { Snapshot } from "#core/run/state";
import { secretsOn, secretsPath } from "#core/secrets";
import { locate } from "./folder.ts";
import { lean } from "./library.ts";
import secrets from "./node/secrets.sh";
import { onCluster } from "./parts.ts";
import { sh } from "./shell-text.ts";

const fileOf = (name: string) => name.replaceAll("/", "%");

/** The object that carries secrets to a cluster. */
export function secretsObject(names: string[], values: string[]): string {
  return names.map((name, n) => `${fileOf(name)} ${Buffer.from(at(values, n)).toString("base64")}\n`).join("");
}

/**
 * Puts a part's `opening` steps, which make the run's folder, before those that bring the object. It is deleted
 * whatever becomes of them.
 */
export function withSecrets(
  opening: string[],
  snapshot: Snapshot,
  cluster: Cluster,
  urls: { get: string; delete: string },
) {
  const files = secretsOn(snapshot.plan, cluster.name).map(fileOf);
  const keep = onCluster(
    [lean(secrets), locate(snapshot, cluster), sh`keep_secrets ${secretsPath(cluster.name)} ${files}`].join("\n"),
  );
  return [
    "(",
    sh`trap ${`${sh`transfer ${urls.delete}`} --retry 3 --request DELETE >/dev/null`} EXIT`,
    ...opening,
    `${sh`transfer ${urls.get}`} --retry 3 | ${keep}`,
    ") || exit",
  ];
}

/** Removes a cluster's secrets after its reverts, which may need them. Any that are still on their way are turned back. */
export function thenDropSecrets(revert: string | undefined, snapshot: Snapshot, cluster: Cluster): string | undefined {
  if (secretsOn(snapshot.plan, cluster.name).length === 0) return revert;
  return [
    `(\n${revert ?? ":"}\n)`,
    "code=$?",
    locate(snapshot, cluster),
    'mkdir -p "$ledger" && : >"$ledger/closed"',
    sh`rm -rf -- "$workdir"/${secretsPath(cluster.name)} && exit $code`,
  ].join("\n");
}
