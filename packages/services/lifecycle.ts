import { hash, randomUUID } from "node:crypto";
import { GetObjectCommand } from "@aws-sdk/client-s3";
import type { Submission } from "#core/api/submission";
import { ConflictError, InputError } from "#core/errors";
import { type Plan, taskTotal } from "#core/plan";
import { newRun, type Snapshot } from "#core/run/state";
import { Tasks } from "#core/run/tasks";
import { secretsOfPlan } from "#core/secrets";
import { compile } from "#core/workflow/compile";
import { unless } from "./errors.ts";
import { startExecution } from "./machines.ts";
import { bucketsOf, parseS3 } from "./results/buckets.ts";
import { checkDestinations } from "./results/destinations.ts";
import { runIdOf } from "./run-ids.ts";
import { markLive } from "./run-lists.ts";
import { createRun, loadRun } from "./runs.ts";
import { readSecrets } from "./secrets.ts";
import { checkEnvironment, siteOf } from "./sites.ts";
import type { Stage } from "./stage.ts";

interface Origin {
  startedBy: string;
  /** The same key gives the same run. */
  key?: string;
  /** An execution that is already there to drive the run. */
  execution?: string;
}

async function workflowOf(stage: Stage, { workflow, environment }: Submission): Promise<Submission["workflow"]> {
  if (typeof workflow !== "string" || !/^s3:\/\/[^/\s]+\/.+$/.test(workflow)) return workflow;
  const object = parseS3(workflow);
  const read = async () => (await bucketsOf(stage, environment)(object.Bucket)).send(new GetObjectCommand(object));
  const { Body } = (await read().catch(unless("NoSuchKey", "NoSuchBucket", "AccessDenied"))) ?? {};
  if (!Body) throw new InputError(`${workflow} does not exist, or this stack may not read it.`);
  return Body.transformToString();
}

/** Compiles a submission, and refuses what this stack could not run. */
export async function planOf(stage: Stage, submission: Submission): Promise<Plan> {
  checkEnvironment(stage, submission.environment);
  if (submission.upload && !submission.upload.archive.startsWith("uploads/"))
    throw new InputError("upload.archive is no upload.");
  const { plan } = compile({ ...submission, workflow: await workflowOf(stage, submission) });
  const { earlierInputs, inputs, clusters, local } = submission;
  const given = Object.entries(plan.inputs).filter(([name]) => Object.hasOwn({ ...earlierInputs, ...inputs }, name));
  plan.origin = { earlierInputs: Object.fromEntries(given), clusters, local };
  if (submission.simulate) return plan;
  await Promise.all(Object.values(plan.clusters).map((cluster) => cluster.provision ?? siteOf(stage, cluster)));
  await checkDestinations(stage, plan);
  await readSecrets(stage, submission.environment, secretsOfPlan(plan));
  return plan;
}

/** Stores a run and starts its execution. Should the caller die between the two, the tick starts it. */
export async function startRun(
  stage: Stage,
  submission: Submission,
  { startedBy, key, execution }: Origin,
): Promise<Snapshot> {
  const plan = await planOf(stage, submission);
  const id = runIdOf(execution ?? `${startedBy} ${key ?? randomUUID()}`);
  // A repeat has the same content, but may have saved its environment and uploaded its files afresh.
  const content = { ...submission, environment: undefined, upload: submission.upload?.digests };
  const request = hash("sha256", JSON.stringify(content), "base64url");
  const { environment, simulate: simulated = false } = submission;
  const run = newRun(plan, { id, startedBy, request, environment, simulated, createdAt: Date.now() });
  run.execution = execution ?? run.execution;

  await markLive(stage, id, run.generation);
  let snapshot: Snapshot = { plan, run, tasks: new Tasks(taskTotal(plan)) };
  if (!(await createRun(stage, snapshot))) snapshot = await loadRun(stage, id);
  if (snapshot.run.request !== request) throw new ConflictError("This idempotency key was used for another request.");
  if (!execution) await startExecution(stage, "run", snapshot.run.execution, { runId: id });
  return snapshot;
}
