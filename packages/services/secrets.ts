import { basename } from "node:path";
import { GetParametersCommand, SSMClient } from "@aws-sdk/client-ssm";
import { InputError } from "#core/errors";
import { chunks } from "#core/lists";
import { at } from "#core/plan";
import { secretVariable } from "#core/secrets";
import type { Stage } from "./stage.ts";

const namesPerCall = 10;

/** The values of secrets, in order. `environment` is the run's. It refuses with all that are missing, and where they belong. */
export async function readSecrets(stage: Stage, environment: string | undefined, names: string[]): Promise<string[]> {
  const prefix = stage.settings.secretPrefix + (environment ? `${basename(environment)}/` : "");
  const values = new Map<string | undefined, string | undefined>();
  for (const some of chunks(names, namesPerCall)) {
    const Names = some.map((name) => prefix + name);
    const { Parameters } = await stage
      .client(SSMClient)
      .send(new GetParametersCommand({ Names, WithDecryption: true }));
    for (const { Name, Value } of Parameters ?? []) values.set(Name, Value);
  }

  const remedy = (name: string) =>
    stage.settings.defaultInstance
      ? `Set ${secretVariable(name)} in the shell that runs muster.`
      : `Store it with: aws ssm put-parameter --type SecureString --name ${prefix}${name} --value file://FILE`;
  // An empty one is a variable that was set from another that was not.
  const missing = names.filter((name) => !values.get(prefix + name));
  if (missing.length === 0) return names.map((name) => values.get(prefix + name) ?? "");
  throw new InputError(missing.map((name) => `The secret ${name} has no value. ${remedy(name)}`).join("\n"));
}

export async function readSecret(stage: Stage, environment: string | undefined, name: string): Promise<string> {
  return at(await readSecrets(stage, environment, [name]), 0);
}
