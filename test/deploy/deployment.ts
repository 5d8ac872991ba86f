import { inject } from "vitest";
import { Settings } from "#services/stage";

/** A stage as sst.config.ts makes it: `production` has every default and `lab` every option. */
export function deployment(stage: "production" | "lab") {
  const { resources, outputs, bundles } = inject(stage);
  const all = (kind) => resources.filter(({ type }) => type.startsWith("aws:") && type.endsWith(`:${kind}`));
  const byArn = (arn) => resources.find((resource) => resource.arn === arn);
  const functionOf = (name) => all("Function").find((it) => it.name === `muster-${stage}-${name.replace("/", "-")}`);
  const settings = Settings.parse(JSON.parse(all("Function")[0].environment.variables.MUSTER_SETTINGS));
  return { all, byArn, functionOf, settings, outputs, bundles };
}
