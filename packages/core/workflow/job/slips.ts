import { type Cluster, fillFromRow, type Job } from "../../plan.ts";
import type { Inputs } from "../reading/expressions.ts";
import type { Place } from "../reading/place.ts";
import { split } from "../resources.ts";
import type { Sweep } from "../sweep/sweeps.ts";

/** Warns of what is allowed, and yet is more often a slip than meant. */
export function warnOfSlips(job: Job, sweep: Sweep | undefined, place: Place, inputs: Inputs, cluster?: Cluster): void {
  warnOfVariables(place.at("env"));
  warnOfPlaceholders(job, sweep?.table?.names ?? [], place, inputs);

  const queueSettings = Object.keys(split(job.resources).queue);
  if (cluster?.scheduler === "shell" && queueSettings.length > 0) {
    place.at("resources").warn(`${cluster.name} is a shell cluster, which has no use for ${queueSettings.join(", ")}.`);
  }

  if (job.taskCount > 1) warnOfSharing(job, sweep?.table?.rows ?? [[]], place.at("outputs"));

  // A table's header `Re` gives `$re`, and bash reads an unset `$Re` as empty.
  const names = sweep?.table?.names;
  if (!names || !("run" in job.body)) return;
  for (const [, used = ""] of job.body.run.matchAll(/\$\{?(\w+)/g)) {
    const misspelt = !names.includes(used) && names.includes(used.toLowerCase()) && !(used in job.env);
    if (misspelt && !/^(PATH|HOME|USER)$/.test(used) && !job.body.run.includes(`${used}=`)) {
      place.at("run").warn(`uses $${used}, but the sweep's value is in $${used.toLowerCase()}.`);
    }
  }
}

/** Tasks overwrite each other's file, unless its path holds every value that tells them apart. */
function warnOfSharing({ dir = "", outputs, taskCount }: Job, rows: string[][], place: Place): void {
  for (const [index, output] of outputs.entries()) {
    if (!/^[^*?[{]*\w\.\w+$/.test(fillFromRow(output, rows[0] ?? []))) continue;
    const { size } = new Set(rows.map((row) => `${fillFromRow(dir, row)}/${fillFromRow(output, row)}`));
    if (size >= taskCount) continue;
    const files = size === 1 ? "this one file" : `${size} such files`;
    const advice = "Give each its own, with ${{ sweep.NAME }} here or in dir.";
    place.at(index).warn(`all ${taskCount} tasks share ${files}. ${advice}`);
  }
}

/** `$x` and `{x}` stay as they are outside shell code, so all the tasks of a sweep would get the same text. */
function warnOfPlaceholders({ dir, outputs, publish, env, body }: Job, names: string[], place: Place, inputs: Inputs) {
  const paths = { dir: [dir], outputs, publish: publish.map(({ path }) => path) };
  const texts = { ...paths, env: Object.values(env), args: "args" in body ? body.args : [] };
  for (const [key, templates] of Object.entries(texts)) {
    for (const text of templates.flat().filter((piece) => typeof piece === "string")) {
      for (const [written, ...groups] of text.matchAll(/\$(\w+)|\$?\{(\w+)\}/g)) {
        const name = groups.find(Boolean) ?? "";
        const warn = (advice: string) => place.at(key).warn(`${written} is not expanded in ${key}. ${advice}`);
        if (inputs.has(name)) warn(`Write \${{ inputs.${name} }}.`);
        else if (names.includes(name))
          warn(key === "args" ? `The script has "$${name}" as a variable.` : `Write \${{ sweep.${name} }}.`);
        else if (key in paths && written.startsWith("$"))
          warn("Use ${{ sweep.NAME }} or ${{ inputs.NAME }} for a part that varies.");
      }
    }
  }
}

export function warnOfVariables(env: Place): void {
  for (const [name, place] of env.entries()) {
    const found =
      typeof place.value === "string" && /\$\{?([A-Z_]*PATH|HOME|USER|PWD|SCRATCH|MUSTER_\w+)\b/.exec(place.value);
    if (found) place.warn(`$${found[1]} is not expanded in env. To expand it, export ${name} in setup or run.`);
  }
}
