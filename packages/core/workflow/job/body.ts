import type { Job, Resources, Role, SchedulerName } from "../../plan.ts";
import { normalise } from "../files.ts";
import type { Place } from "../reading/place.ts";
import { defined, resourcesOf, split } from "../resources.ts";
import type { JobFields } from "../schema/job.ts";

/** What a job runs: shell code, a script or roles. `resources` are the job's, with its cluster's defaults. */
export function bodyOf(fields: JobFields, place: Place, resources: Resources, scheduler: SchedulerName): Job["body"] {
  const [first, ...others] = ["run", "script", "roles"].filter((key) => place.has(key));
  if (!first && typeof place.value === "object")
    place.refuseKey('has nothing to run. Give it "run", "script" or "roles".');
  for (const key of others)
    place.at(key).refuseKey(`cannot go with "${first}". A job has one of run, script and roles.`);
  if (place.has("args") && !place.has("script"))
    place.at("args").refuseKey('goes with "script". In "run", write the arguments in the command.');
  if (fields.script) return { script: normalise(fields.script), args: fields.args ?? [] };
  if (!fields.roles) return { run: fields.run ?? "" };

  if (scheduler === "pbs" || scheduler === "torque")
    place.at("roles").refuseKey(`roles run on slurm and shell, not on ${scheduler}.`);
  if (fields.mpi) place.at("mpi").refuseKey("cannot go with roles, whose members are started one by one.");
  for (const key of ["nodes", "ranks", "ranks_per_node"]) {
    if (place.at("resources").has(key))
      place.at("resources", key).refuseKey("cannot go with roles. Give each role a count.");
  }
  const roles = Object.entries(fields.roles).map(([name, role]): Role => {
    const { run, count = 1, ports = {}, min_succeeded: minSucceeded, min_failed: minFailed = 1 } = role;
    for (const key of ["min_succeeded", "min_failed"] as const) {
      if ((role[key] ?? 0) > count)
        place.at("roles", name, key).refuse(`${role[key]} is more than count, which is ${count}.`);
    }
    return defined({
      name,
      run,
      count,
      resources: { ...split(resources).size, ...resourcesOf(role.resources) },
      ports,
      minSucceeded,
      minFailed,
    });
  });
  if (roles.length === 0) place.at("roles").refuse("is empty.");
  return { roles };
}
