import type { Cluster, Job } from "../../plan.ts";
import type { Place } from "../reading/place.ts";
import { split } from "../resources.ts";
import type { Sweep } from "../sweep/sweeps.ts";

/** Warns of what is allowed, and yet is more often a slip than meant. */
export function warnOfSlips(job: Job, sweep: Sweep | undefined, place: Place, cluster?: Cluster): void {
  warnOfVariables(place.at("env"));

  const queueSettings = Object.keys(split(job.resources).queue);
  if (cluster?.scheduler === "shell" && queueSettings.length > 0) {
    place.at("resources").warn(`${cluster.name} is a shell cluster, which has no use for ${queueSettings.join(", ")}.`);
  }

  if (job.taskCount > 1 && typeof job.dir !== "object") {
    const index = job.outputs.findIndex((path) => typeof path === "string" && /^[^*?[{]*\w\.\w+$/.test(path));
    if (index >= 0)
      place
        .at("outputs", index)
        .warn(
          `all ${job.taskCount} tasks share this one file. Give each its own, with \${{ sweep.NAME }} here or in dir.`,
        );
  }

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

export function warnOfVariables(env: Place): void {
  for (const [name, place] of env.entries()) {
    const found =
      typeof place.value === "string" && /\$\{?([A-Z_]*PATH|HOME|USER|PWD|SCRATCH|MUSTER_\w+)\b/.exec(place.value);
    if (found) place.warn(`$${found[1]} is not expanded in env. To expand it, export ${name} in setup or run.`);
  }
}
