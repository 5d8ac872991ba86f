import { fromRanges } from "../lists.ts";
import { at, fill, type Job, jobOfTask, type Plan, type Publish, type Template } from "../plan.ts";
import type { Chore, Snapshot } from "../run/state.ts";
import { type Target, urlTarget, type Want } from "./delivery.ts";

function targetOf(entry: Publish, filled: (template: Template) => string): Target {
  if ("ckan" in entry) {
    const { dataset, name = "", description, ...site } = entry.ckan;
    const own = { dataset: filled(dataset), name: filled(name), description: description && filled(description) };
    return { kind: "ckan", ckan: { ...site, ...own } };
  }
  const to = filled(entry.to);
  if (/^(s3|https?):\/\//.test(to)) return urlTarget(to);
  const [first] = typeof entry.to === "string" ? [to] : entry.to;
  const base = typeof first === "string" ? first : "";
  return { kind: "folder", base, rest: to.slice(base.length) };
}

type Pick = (job: Job, filled: (template: Template) => string, task: number) => [pattern: Template, target: Target][];

function gather(plan: Plan, tasks: number[], pick: Pick, optional = false): Want[] {
  const wants = new Map<string, Want>();
  for (const task of tasks) {
    const job = jobOfTask(plan, task);
    const filled = (template: Template) => fill(template, plan, job, task - job.firstTask);
    for (const [path, target] of pick(job, filled, task)) {
      const want = { dir: filled(job.dir ?? "."), pattern: filled(path), target };
      const key = JSON.stringify(want);
      if (!wants.get(key)?.tasks.push(task)) wants.set(key, { ...want, tasks: [task], optional });
    }
  }
  return [...wants.values()];
}

const saved: Target = { kind: "saved" };

/** What a user would call these tasks' results, as far as there are any: their outputs, and what they publish. */
export function resultsOf(plan: Plan, tasks: number[]): Want[] {
  const patterns = (job: Job) => [...job.outputs, ...job.publish.map(({ path }) => path)];
  return gather(plan, tasks, (job) => patterns(job).map((path) => [path, saved]), true);
}

/** The patterns that a chore moves. */
export function wantsOf(snapshot: Snapshot, chore: Chore): Want[] {
  const { plan } = snapshot;
  const tasks = fromRanges("tasks" in chore ? chore.tasks : []);
  if (chore.action === "publish") {
    return gather(plan, tasks, (job, filled) => job.publish.map((entry) => [entry.path, targetOf(entry, filled)]));
  }
  if (chore.action !== "save") {
    const target: Target = { kind: chore.action === "store" ? "saved" : "cluster" };
    return gather(plan, tasks, (job) => job.outputs.map((path) => [path, target]));
  }
  const logs = ["*/batches/*/logs/*.out", "*/batches/*/logs/*.err", "*/*.log"].map(
    (pattern): Want => ({ dir: ".muster/", pattern, target: saved, tasks: [], optional: true }),
  );
  // What has been published is safe, unless it went to a folder, which may go with the nodes.
  const atRisk: Pick = (job, filled, task) => {
    const isPublished = snapshot.tasks.get(task).delivered?.includes("published");
    const entries = job.publish.filter((entry) => !isPublished || targetOf(entry, filled).kind === "folder");
    return [...job.outputs, ...entries.map(({ path }) => path)].map((path) => [path, saved]);
  };
  return [...logs, ...gather(plan, tasks, atRisk, true)];
}

export const jobOfWant = (plan: Plan, want: Want) => jobOfTask(plan, at(want.tasks, 0));
