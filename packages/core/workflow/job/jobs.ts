import { number } from "../../counts.ts";
import type { Container, FileSource, Job, Provision } from "../../plan.ts";
import { type Declared, plainCluster } from "../clusters.ts";
import { distinct, type Files } from "../files.ts";
import type { Vertex } from "../graph.ts";
import { limits } from "../limits.ts";
import { quoted, suggestion } from "../problems.ts";
import type { Inputs } from "../reading/expressions.ts";
import type { Place } from "../reading/place.ts";
import { checkLayout, defined, resourcesOf, split } from "../resources.ts";
import type { JobFields } from "../schema/job.ts";
import type { Sweep, Sweeps } from "../sweep/sweeps.ts";
import { formatTime } from "../units.ts";
import { bodyOf } from "./body.ts";
import { retryOf } from "./retry.ts";
import { warnOfSlips } from "./slips.ts";
import { Templates } from "./templates.ts";

/** What all the jobs of a workflow share. */
export interface Context {
  declared: Map<string, Declared>;
  inputs: Inputs;
  sweeps: Sweeps;
  files: Files;
  commonFiles: FileSource[];
  commonEnv: { fields: JobFields["env"]; place: Place };
}

export function compileJobs(ordered: Vertex[], context: Context): Job[] {
  const positions = new Map(ordered.map((vertex, position) => [vertex, position]));
  const sweeps = new Map<Vertex, Sweep | undefined>();
  let firstTask = 0;
  let entries = 0;
  return ordered.map((vertex) => {
    const { each, needs } = vertex;
    const sweep = sweepOf(vertex, each && sweeps.get(each), context.sweeps);
    sweeps.set(vertex, sweep);
    const job = defined({
      name: vertex.name,
      needs: [...needs].flatMap((need) => (need === each ? [] : (positions.get(need) ?? []))),
      each: each && positions.get(each),
      firstTask,
      taskCount: sweep?.count ?? 1,
      sweep: each ? undefined : sweep?.table,
      ...execution(vertex, context),
      ...templated(vertex, sweep, context),
    });
    checkVariables(job, sweep, vertex.place, context.inputs);
    warnOfSlips(job, sweep, vertex.place, context.inputs, context.declared.get(job.cluster)?.cluster);
    firstTask += job.taskCount;
    entries += job.files.length + Object.keys(job.env).length;
    if (entries > limits.jobEntries) {
      vertex.place.stop(
        `the jobs have more env and files entries in all than the limit of ${number(limits.jobEntries)}.`,
      );
    }
    return job;
  });
}

function sweepOf({ fields, place, each }: Vertex, inherited: Sweep | undefined, sweeps: Sweeps): Sweep | undefined {
  if (!place.has("each")) {
    if (place.has("sweep"))
      return fields.sweep === undefined ? undefined : sweeps.expand(fields.sweep, place.at("sweep"));
    sweeps.admit(1, place);
    return { count: 1 };
  }
  if (place.has("sweep"))
    return place.at("sweep").refuseKey('cannot go with "each", which takes the other job\'s sweep.');
  if (each && !each.place.has("sweep") && !each.place.has("each")) {
    return place.at("each").refuse(`${each.name} has no sweep. Write needs: [${each.name}].`);
  }
  sweeps.admit(inherited?.count ?? 0, place.at("each"));
  return inherited;
}

/** Inputs, sweep values and `env` all become variables, and none may hide a sweep value. */
function checkVariables({ env }: Job, sweep: Sweep | undefined, place: Place, inputs: Inputs): void {
  for (const [column, name] of sweep?.table?.names.entries() ?? []) {
    const repeatsIt = JSON.stringify(env[name]) === `[${column}]`;
    if (inputs.has(name) && place.has("sweep"))
      place.at("sweep", name).refuseKey(`$${name} is also an input. Rename one of them.`);
    else if (name in env && !repeatsIt)
      place.at("env", name).refuseKey(`$${name} is both in env and a sweep value. Rename one of them.`);
  }
}

function clusterOf({ fields, place }: Vertex, declared: Context["declared"]): Declared {
  const [only] = declared.size === 1 ? declared.values() : [];
  const found = fields.cluster === undefined ? only : declared.get(fields.cluster);
  if (found) return found;
  const names = [...declared.keys()];
  if (fields.cluster)
    place.at("cluster").refuse(`unknown cluster ${quoted(fields.cluster)}. ${suggestion(fields.cluster, names)}`);
  else if (!place.has("cluster")) place.refuseKey(`needs "cluster", since there are several: ${names.join(", ")}.`);
  return { cluster: { ...plainCluster(""), scheduler: "slurm" }, defaults: {} };
}

/** Where and how a job runs. */
function execution(vertex: Vertex, { declared, files, commonFiles }: Context) {
  const { fields, place } = vertex;
  const { cluster, defaults } = clusterOf(vertex, declared);
  const hasDirectives = fields.script !== undefined && cluster.scheduler !== "shell" && !cluster.provision;
  const merged = { ...(!hasDirectives && defaults), ...resourcesOf(fields.resources) };
  const body = bodyOf(fields, place, merged, cluster.scheduler);
  const resources = "roles" in body ? { ...split(merged).limit, ...split(merged).queue } : merged;
  checkLayout(resources, place.at("resources"));
  const retry = retryOf(fields, place, resources);
  checkLifetime(resources.timeSeconds, cluster.provision, place.at("resources", "time"));
  checkLifetime(retry?.timeSeconds, cluster.provision, place.at("retry", "time"));
  const own = files.resolve(fields.files, place.at("files"));
  if ("script" in body && files.has(body.script)) own.push(body.script);
  return {
    cluster: cluster.name,
    when: fields.when ?? "success",
    body,
    modules: fields.modules ?? [],
    mpi: fields.mpi ?? false,
    container: containerOf(fields.container),
    resources,
    fallbacks: hasDirectives ? defaults : undefined,
    maxParallel: fields.max_parallel,
    retry,
    bootstrap: fields.bootstrap,
    revert: fields.revert,
    files: own.length > 0 ? distinct([...commonFiles, ...own]) : commonFiles,
  };
}

function checkLifetime(seconds: number | undefined, provision: Provision | undefined, place: Place): void {
  if (!seconds || !provision || seconds <= provision.maxLifetimeSeconds) return;
  const lifetime = formatTime(provision.maxLifetimeSeconds);
  place.refuse(
    `${formatTime(seconds)} is longer than the ${lifetime} that its nodes live. Raise provision.max_lifetime.`,
  );
}

function containerOf(container: JobFields["container"]): Container | undefined {
  if (container === undefined) return undefined;
  if (typeof container === "string") return { image: container, volumes: [] };
  const { shm: shmMiB, volumes = [], ...same } = container;
  return defined({ ...same, volumes, shmMiB });
}

function templated({ name, fields, place }: Vertex, sweep: Sweep | undefined, { commonEnv }: Context) {
  const templates = new Templates(name, sweep, fields.dir, place.at("dir"));
  return {
    dir: templates.dir,
    env: { ...templates.env(commonEnv.fields, commonEnv.place), ...templates.env(fields.env, place.at("env")) },
    outputs: fields.outputs?.map((path, index) => templates.path(path, place.at("outputs", index))) ?? [],
    publish:
      fields.publish?.flatMap((entry, index) => templates.publish(entry, place.at("publish", index)) ?? []) ?? [],
  };
}
