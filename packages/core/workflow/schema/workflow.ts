import { z } from "zod";
import { clusterName, plainName, valueName } from "../names.ts";
import { ClusterFields } from "./cluster.ts";
import { choice, line, list, map, named, secret, text, webUrl } from "./fields.ts";
import { EnvFields, FileFields, JobFields } from "./job.ts";

export const InputFields = map({
  default: text.describe("An input without a default is required"),
  type: choice("string", "integer", "number", "boolean").describe("Checked, but the value keeps its spelling"),
  choices: z.array(text).describe("The only values allowed"),
  description: text.describe("Shown when the input is missing"),
}).partial();

/** Inputs, clusters and jobs are read one by one, so that a fault in one hides nothing in the others. */
const Sections = z.record(z.string(), z.unknown());

export const WorkflowFields = map({
  jobs: Sections,
  clusters: Sections.nullable(),
  inputs: Sections.nullable(),
  name: line.describe("Names the run and its folder. Default: the file's name"),
  description: text.describe("For the reader"),
  files: FileFields.describe("Files to copy into the run's folder on each cluster"),
  env: EnvFields.describe("Variables for every job"),
  on_failure: choice("continue", "cancel").describe("After a failure, finish what does not depend on it, or stop all"),
  notify: list(z.union([webUrl, secret])).describe("Webhooks to call when the run ends"),
  $schema: text.describe("The JSON Schema, for editors"),
}).partial();

/** For editors. */
export function jsonSchema(): object {
  const whole = WorkflowFields.extend({
    inputs: named(valueName, z.union([text, InputFields, z.null()]))
      .optional()
      .describe("Values to set with -i"),
    clusters: named(clusterName, ClusterFields.nullable()).optional().describe("Where jobs run. Default: this machine"),
    jobs: named(plainName, JobFields).describe("What to run, by name"),
  });
  return {
    ...z.toJSONSchema(whole.meta({ title: "Muster workflow" }), { io: "input", target: "draft-7" }),
    patternProperties: { "^x-": { description: "Free for YAML anchors" } },
  };
}
