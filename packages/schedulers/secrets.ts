import { at } from "#core/plan";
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
 * whatever becomes of them. `located` sets `workdir` and `ledger`.
 */
export function withSecrets(
  opening: string[],
  located: string,
  names: string[],
  urls: { get: string; delete: string },
) {
  const keep = onCluster([lean(secrets), located, sh`keep_secrets ${names.map(fileOf)}`].join("\n"));
  return [
    "(",
    sh`trap ${`${sh`transfer ${urls.delete}`} --retry 3 --request DELETE >/dev/null`} EXIT`,
    ...opening,
    `${sh`transfer ${urls.get}`} --retry 3 | ${keep}`,
    ") || exit",
  ];
}

/** Removes a cluster's secrets after its reverts, which may need them. Any that are still on their way are turned back. */
export function thenDropSecrets(revert: string | undefined, located: string): string {
  const drop = 'mkdir -p "$ledger" && : >"$ledger/closed"\nrm -rf -- "$workdir/.muster/secrets" || exit';
  return [`(\n${revert ?? ":"}\n)`, "code=$?", located, drop, "exit $code"].join("\n");
}
