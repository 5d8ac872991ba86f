import { posix } from "node:path";
import type { Submission } from "../api/submission.ts";
import { number } from "../counts.ts";
import type { Cluster, FileSource, Job, Plan } from "../plan.ts";
import { type Declared, readClusters } from "./clusters.ts";
import { distinct, Files } from "./files.ts";
import { orderJobs, type Vertex } from "./graph.ts";
import { resolveInputs } from "./inputs.ts";
import { compileJobs } from "./job/jobs.ts";
import { warnOfVariables } from "./job/slips.ts";
import { limits } from "./limits.ts";
import { folderName, plainName } from "./names.ts";
import { Document, isMap } from "./reading/document.ts";
import { withExpressions } from "./reading/expressions.ts";
import { Findings, type Place } from "./reading/place.ts";
import { defined } from "./resources.ts";
import { JobFields } from "./schema/job.ts";
import { WorkflowFields } from "./schema/workflow.ts";
import { Sweeps } from "./sweep/sweeps.ts";
import { onThisMachine } from "./this-machine.ts";

/**
 * Turns a submission into a plan, or throws a `WorkflowError` with all that is wrong. Sweep tables come from
 * `readTable`, or else from the submission.
 */
export function compile(
  submission: Submission,
  readTable?: (path: string) => string,
): { plan: Plan; warnings: string[] } {
  const { workflow, filename = "workflow", clusters, tables = {}, upload, local } = submission;
  const findings = new Findings();
  const file = findings.open(new Document(workflow, filename));
  const inputs = resolveInputs(file.at("inputs"), submission.inputs, submission.earlierInputs);
  const filled = (place: Place) => place.holding(withExpressions(withoutExtensions(place.value), inputs));
  const root = filled(file);
  const fields = root.read(WorkflowFields);

  const declared = readClusters(
    root.at("clusters"),
    clusters && filled(findings.open(new Document(clusters.text, clusters.filename))),
  );
  const files = new Files(upload);
  const jobs = compileJobs(readJobs(root), {
    declared,
    inputs,
    sweeps: new Sweeps(readTable ?? ((path) => (Object.hasOwn(tables, path) ? tables[path] : undefined))),
    files,
    commonFiles: distinct(files.resolve(fields.files, root.at("files"))),
    commonEnv: { fields: fields.env, place: root.at("env") },
  });
  warnOfVariables(root.at("env"));
  findings.throwIfAny();

  const plan: Plan = defined({
    name: folderName(fields.name ?? "") || folderName(posix.parse(filename).name) || "workflow",
    inputs: Object.fromEntries([...inputs].map(([name, value = ""]) => [name, value])),
    onFailure: fields.on_failure ?? "continue",
    notify: fields.notify ?? [],
    clusters: usedClusters(declared, jobs),
    jobs,
    upload,
  });
  if (!local) return { plan, warnings: findings.warnings };
  const here = onThisMachine(plan, local);
  return { plan: here.plan, warnings: [...findings.warnings, ...here.warnings] };
}

/** Top-level keys that start with `x-` are the user's own, to hold anchors. */
function withoutExtensions(value: unknown): unknown {
  return isMap(value) ? Object.fromEntries(Object.entries(value).filter(([key]) => !key.startsWith("x-"))) : value;
}

function readJobs(root: Place): Vertex[] {
  const section = root.at("jobs");
  const entries = section.entries();
  if (entries.length === 0 && (section.value === undefined || isMap(section.value)))
    section.refuseKey("a workflow needs at least one job, as in jobs: { hello: { run: echo hello } }");
  if (entries.length > limits.jobs) {
    section.stop(`there are ${number(entries.length)} jobs. The limit is ${number(limits.jobs)}.`);
  }
  return orderJobs(
    entries.map(([name, place]) => {
      place.refuseKey(plainName(name));
      return { name, place, fields: place.read(JobFields) };
    }),
  );
}

function usedClusters(declared: Map<string, Declared>, jobs: Job[]): Record<string, Cluster> {
  const lists = new Map<string, Set<FileSource[]>>();
  for (const { cluster, files } of jobs) lists.set(cluster, (lists.get(cluster) ?? new Set<FileSource[]>()).add(files));
  const used = [...declared].filter(([name]) => lists.has(name));
  return Object.fromEntries(
    used.map(([name, { cluster }]) => [name, { ...cluster, files: distinct([...(lists.get(name) ?? [])].flat()) }]),
  );
}
