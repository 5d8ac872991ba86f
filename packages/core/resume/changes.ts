import { isDeepStrictEqual } from "node:util";
import type { Redo } from "../api/resume.ts";
import { at, type Job, type Plan, sweepValues } from "../plan.ts";

export type Change = Pick<Redo, "cause" | "detail">;

/** As plain JSON, with sweep columns by name, since a table's columns may have been reordered. */
function plain(plan: Plan, job: Job, templates: unknown): unknown {
  const columns = Object.keys(sweepValues(plan, job, 0));
  const byName = (_key: string, value: unknown) => (typeof value === "number" ? [columns[value]] : value);
  return JSON.parse(JSON.stringify(templates ?? null, byName));
}

/** What decides a task's result, by its key in the workflow. More memory or time mends a sweep without undoing it. */
function definitionOf(plan: Plan, job: Job): Record<string, unknown> {
  const { body, cluster, when, modules, mpi, container, bootstrap } = job;
  const code = "roles" in body ? { roles: body.roles.map((role) => ({ ...role, resources: undefined })) } : body;
  const dividesWork = !job.sweep && JSON.stringify(body).includes("MUSTER_TASK_COUNT");
  const fields = {
    ...code,
    ...{ cluster, when, modules, mpi, container, bootstrap },
    needs: job.needs.map((need) => at(plan.jobs, need).name).sort(),
    each: job.each === undefined ? undefined : at(plan.jobs, job.each).name,
    sweep: dividesWork ? job.taskCount : undefined,
    setup: at(plan.clusters, cluster).setup,
    files: job.files.filter((file) => typeof file !== "string"),
    dir: plain(plan, job, job.dir),
    env: plain(plan, job, job.env),
    outputs: plain(plan, job, job.outputs),
  };
  return JSON.parse(JSON.stringify(fields));
}

/** Maps each of these files, and each folder above one, to the file. */
function withFolders(paths: string[]): Map<string, string> {
  const found = new Map<string, string>();
  for (const path of paths) {
    const parts = path.split("/");
    for (let depth = 0; depth <= parts.length; depth++) found.set(parts.slice(0, depth).join("/") || ".", path);
  }
  return found;
}

function firstOf({ files }: Job, among: Map<string, string>): string | undefined {
  const file = files.find((file) => typeof file === "string" && among.has(file));
  return typeof file === "string" ? among.get(file) : undefined;
}

/** Gives a function that says why a job of `plan` would not do what its namesake of `old` did. */
export function changesBetween(old: Plan, plan: Plan): (before: Job, job: Job) => Change | undefined {
  if (old === plan) return () => undefined;
  const digests = new Map(Object.entries(old.upload?.digests ?? {}));
  const differing = Object.entries(plan.upload?.digests ?? {}).flatMap(([path, digest]) =>
    digests.get(path) === digest ? [] : path,
  );
  const changed = withFolders(differing.filter((path) => digests.has(path)));
  const changedOrAdded = withFolders(differing);
  const removed = withFolders([...digests.keys()].filter((path) => !Object.hasOwn(plan.upload?.digests ?? {}, path)));
  // Every job has every input in its environment, and nobody can tell which its programs read.
  const inputs = Object.keys(plan.inputs).filter(
    (name) => Object.hasOwn(old.inputs, name) && old.inputs[name] !== plan.inputs[name],
  );

  return (before, job) => {
    const [was, is] = [definitionOf(old, before), definitionOf(plan, job)];
    const keys = Object.keys({ ...was, ...is }).filter((key) => !isDeepStrictEqual(was[key], is[key]));
    if (keys.length > 0) return { cause: "definition", detail: keys.join(", ") };
    if (inputs.length > 0) return { cause: "input", detail: inputs.join(", ") };
    // A file that comes or goes beside a sweep belongs to a row that does too, but a single task may read them all.
    const isSweep = job.taskCount > 1 || before.taskCount > 1;
    const detail = isSweep ? firstOf(job, changed) : (firstOf(job, changedOrAdded) ?? firstOf(before, removed));
    return detail === undefined ? undefined : { cause: "file", detail };
  };
}

export function publishesAlike(old: Plan, before: Job, plan: Plan, job: Job): boolean {
  return isDeepStrictEqual(plain(old, before, before.publish), plain(plan, job, job.publish));
}

/** Whether a cluster of the new plan is meant to find the folder that its namesake had. */
export function keepsFolder(old: Plan, plan: Plan, name: string): boolean {
  const [was, is] = [old.clusters[name], plan.clusters[name]];
  return was !== undefined && is !== undefined && !was.provision && !is.provision && was.baseDir === is.baseDir;
}
