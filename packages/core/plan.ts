import type { Submission } from "./api/submission.ts";

/**
 * A plan is a workflow with everything resolved: inputs filled in, units converted, defaults merged, sweeps expanded
 * and jobs in dependency order. It is plain JSON, and never changes within a generation of a run.
 */
export interface Plan {
  name: string;
  inputs: Record<string, string>;
  onFailure: "continue" | "cancel";
  notify: Value[];
  /** Only the clusters that have jobs. */
  clusters: Record<string, Cluster>;
  /** A job comes after all that it needs. */
  jobs: Job[];
  /** The copy of the local `files` that was uploaded with the workflow. */
  upload?: Upload;
  /** What it was given beside its workflow, for a resume with a changed one. */
  origin?: Pick<Submission, "earlierInputs" | "clusters" | "local">;
}

export type Value = string | { secret: string };

export interface Upload {
  /** The object key of a tar archive. */
  archive: string;
  /** SHA-256 by each file's path in the archive, which is also its path in the run's folder. */
  digests: Record<string, string>;
}

/** A local file or folder, by its path in the upload (no trailing slash), or a download. */
export type FileSource = string | { from: string; to: string };

export type SchedulerName = "shell" | "slurm" | "pbs" | "torque";

export interface Cluster {
  name: string;
  scheduler: SchedulerName;
  instance?: string;
  user?: string;
  ssh?: string;
  /** As for `ssh -J`. */
  jump?: string;
  /** May hold `$VARIABLES` and a leading `~`, which are the cluster's. Absent: the cluster's default. */
  baseDir?: string;
  setup?: string;
  jobPrefix?: string;
  periodSeconds: number;
  prometheus?: string;
  maxQueued?: number;
  mpiLauncher?: string;
  /** `resources` is what each allocation asks for: the cluster's defaults under the `pack` settings. */
  pack?: { resources: Resources & { timeSeconds: number }; allocations: number };
  cleanup: boolean;
  provision?: Provision;
  /** The workflow's files and those of this cluster's jobs. */
  files: FileSource[];
}

export interface Provision {
  /** Workers, beside one head. */
  count: number;
  minCount: number;
  /** Empty: the default type. */
  instanceTypes: string[];
  headInstanceType?: string;
  spot: boolean | "prefer";
  maxLifetimeSeconds: number;
  idleTimeoutSeconds: number;
  image?: string;
  subnets?: string[];
  placementGroup: boolean;
  efa: boolean;
  diskGiB?: number;
  setup?: string;
  instanceProfile?: string;
}

/** Only what the user asked for, so that a script's own directives and a site's defaults still count. */
export interface Resources {
  nodes?: number;
  /** In all. */
  ranks?: number;
  ranksPerNode?: number;
  /** Per rank. */
  cpus?: number;
  /** Per node. */
  gpus?: number;
  /** Per node. */
  memoryMiB?: number;
  timeSeconds?: number;
  partition?: string;
  account?: string;
  qos?: string;
  reservation?: string;
  flags?: string[];
}

/** `dir`, `env`, `outputs` and `publish` are templates, filled in for each task. */
export interface Job {
  name: string;
  cluster: string;
  /** Positions in `Plan.jobs`. Does not repeat `each`. */
  needs: number[];
  /** The job whose sweep this one shares, task for task. */
  each?: number;
  when: "success" | "failure" | "always";
  /** Tasks are numbered across the whole plan; this job's are `firstTask` to `firstTask + taskCount - 1`. */
  firstTask: number;
  taskCount: number;
  /** Absent for a single task, a sweep that is a count, and an `each` job. */
  sweep?: { names: string[]; rows: string[][] };
  body: { run: string } | { script: string; args: string[] } | { roles: Role[] };
  dir?: Template;
  /** The workflow's variables under the job's own. */
  env: Record<string, Template | { secret: string }>;
  modules: string[];
  mpi: boolean;
  container?: Container;
  resources: Resources;
  /** For a batch script, the cluster's defaults. They are not in `resources`, since the script's own lines beat them. */
  fallbacks?: Resources;
  maxParallel?: number;
  retry?: Retry;
  bootstrap?: string;
  revert?: string;
  /** The local files that this job may read: the workflow's, its own and its script. */
  files: FileSource[];
  outputs: Template[];
  publish: Publish[];
}

/** Text, or text in pieces where a number stands for that column of the task's sweep row. */
export type Template = string | (string | number)[];

export interface Role {
  name: string;
  run: string;
  count: number;
  /** For each member. */
  resources: Resources;
  /** How many ports, by label. */
  ports: Record<string, number>;
  minSucceeded?: number;
  minFailed: number;
}

export interface Container {
  image: string;
  volumes: string[];
  home?: string;
  shmMiB?: number;
  /** The secret holds `user:password`. */
  auth?: { secret: string };
}

export interface Retry {
  attempts: number;
  on?: Reason[];
  /** Ceilings to grow to. */
  memoryMiB?: number;
  timeSeconds?: number;
}

export type Publish = { path: Template } & ({ to: Template } | { ckan: Ckan });

export interface Ckan {
  url: string;
  dataset: Template;
  token: { secret: string };
  name?: Template;
  description?: Template;
  /** The header that carries the token, where it is not `Authorization`. */
  header?: string;
  /** An `s3://` or `https://` place for a file that CKAN finds too large; CKAN then gets a link. */
  overflow?: string;
}

/** Why a task did not succeed. */
export const reasons = [
  "exit",
  "timeout",
  "out-of-memory",
  "node-failure",
  "preempted",
  "lost",
  "missing-output",
  "setup",
  "refused",
  "cancelled",
  "bootstrap",
  "provision",
  "unreachable",
  "transfer",
  "publish",
] as const;

export type Reason = (typeof reasons)[number];

/** Looks up what the plan or the run guarantees to be there. */
export function at<Items extends object, Key extends keyof Items>(items: Items, key: Key): NonNullable<Items[Key]> {
  const item = items[key];
  if (item === undefined || item === null) throw new RangeError(`Nothing at ${String(key)}`);
  return item;
}

export function taskTotal(plan: Plan): number {
  const last = plan.jobs.at(-1);
  return last ? last.firstTask + last.taskCount : 0;
}

export function jobIndexOfTask(plan: Plan, task: number): number {
  let [low, high] = [0, plan.jobs.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (at(plan.jobs, middle).firstTask <= task) low = middle;
    else high = middle - 1;
  }
  return low;
}

export const jobOfTask = (plan: Plan, task: number) => at(plan.jobs, jobIndexOfTask(plan, task));

/** A plan never changes, so what follows from it is worked out once. */
export function perPlan<Fact>(derive: (plan: Plan) => Fact): (plan: Plan) => Fact {
  const facts = new WeakMap<Plan, Fact>();
  return (plan) => {
    const fact = facts.get(plan) ?? derive(plan);
    facts.set(plan, fact);
    return fact;
  };
}

function sweepOf(plan: Plan, job: Job): Job["sweep"] {
  let source = job;
  while (source.each !== undefined) source = at(plan.jobs, source.each);
  return source.sweep;
}

/** A task's sweep values by name. `index` counts within the job. */
export function sweepValues(plan: Plan, job: Job, index: number): Record<string, string> {
  const sweep = sweepOf(plan, job);
  return Object.fromEntries(sweep?.names.map((name, column) => [name, at(at(sweep.rows, index), column)]) ?? []);
}

export function fillFromRow(template: Template, row: string[]): string {
  if (typeof template === "string") return template;
  return template.map((piece) => (typeof piece === "string" ? piece : at(row, piece))).join("");
}

export function fill(template: Template, plan: Plan, job: Job, index: number): string {
  return typeof template === "string" ? template : fillFromRow(template, sweepOf(plan, job)?.rows[index] ?? []);
}

/** A job's size with every default filled in. */
export function shapeOf({ nodes, ranks, ranksPerNode, cpus = 1, gpus = 0, memoryMiB = 0 }: Resources) {
  const nodeCount = nodes ?? (ranks && ranksPerNode ? Math.ceil(ranks / ranksPerNode) : 1);
  const rankCount = ranks ?? nodeCount * (ranksPerNode ?? 1);
  const perNode = ranksPerNode ?? Math.ceil(rankCount / nodeCount);
  return { nodes: nodeCount, ranks: rankCount, ranksPerNode: perNode, cpus, gpus, memoryMiB };
}
