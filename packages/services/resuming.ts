import type { ResumeRequest, Resumption } from "#core/api/resume";
import { ConflictError } from "#core/errors";
import { at, type Plan } from "#core/plan";
import { keepsFolder } from "#core/resume/changes";
import { lossesIn, type Survey, warningsAbout } from "#core/resume/findings";
import { nextGeneration, type Resumed } from "#core/resume/generation";
import { judge, summarise } from "#core/resume/verdicts";
import type { Run, Snapshot } from "#core/run/state";
import { runView } from "#core/run/view";
import { secretsOfPlan } from "#core/secrets";
import { readSurvey, surveyScript } from "#schedulers/leftovers";
import { onCluster } from "#schedulers/parts";
import { onClusters } from "./errands.ts";
import { planOf } from "./lifecycle.ts";
import { startExecution } from "./machines.ts";
import { markLive } from "./run-lists.ts";
import { changeRun, loadRun } from "./runs.ts";
import { readSecrets } from "./secrets.ts";
import { checkEnvironment, siteOf } from "./sites.ts";
import type { Stage } from "./stage.ts";

export function refuseIfRunning({ id, state }: Run): void {
  if (state === "running")
    throw new ConflictError(`Run ${id} has not ended. Wait for it, or stop it with: muster cancel ${id}`);
}

/** The run keeps its name, which its folders have too. */
async function nextPlan(stage: Stage, { plan }: Snapshot, { submission, environment }: ResumeRequest): Promise<Plan> {
  if (submission) return { ...(await planOf(stage, { ...submission, environment })), name: plan.name };
  checkEnvironment(stage, environment);
  await readSecrets(stage, environment, secretsOfPlan(plan));
  return plan;
}

/** The folders that the new plan expects to find, by the way that it has to reach them. */
async function foldersOf(stage: Stage, { plan: old, run }: Snapshot, plan: Plan): Promise<Resumed["folders"]> {
  const known = Object.entries(run.clusters).filter(([name, { workdir }]) => workdir && keepsFolder(old, plan, name));
  const reach = async ([name, { workdir }]: (typeof known)[number]) =>
    [name, { workdir, site: await siteOf(stage, at(plan.clusters, name)) }] as const;
  return Object.fromEntries(await Promise.all(known.map(reach)));
}

/** Asks each existing cluster which outputs it still has. One that does not answer may not be needed any more. */
async function survey(
  stage: Stage,
  snapshot: Snapshot,
  { ticket, environment }: ResumeRequest,
  plan: () => Promise<Plan>,
) {
  return onClusters(stage, snapshot.run, ticket, async () =>
    Object.entries(await foldersOf(stage, snapshot, await plan())).map(([name, folder]) => {
      const script = `${onCluster(surveyScript(snapshot, at(snapshot.plan.clusters, name)))} </dev/null`;
      return [name, { site: at(folder, "site"), script, environment, timeoutSeconds: 1800 }];
    }),
  );
}

/** Says what a run that has ended must do again, and starts its next generation. `key` makes a repeat harmless. */
export async function resumeRun(
  stage: Stage,
  id: string,
  request: ResumeRequest,
  key: string,
): Promise<{ ticket: string } | Resumption> {
  const before = await loadRun(stage, id);
  const { run } = before;
  if (run.resumed?.key === key) return { redo: [], kept: 0, warnings: [], run: runView(before) };
  refuseIfRunning(run);
  if (run.simulated) throw new ConflictError(`Run ${id} was simulated, so it has nothing to go on from.`);
  const answers = await survey(stage, before, request, () => nextPlan(stage, before, request));
  if ("ticket" in answers) return answers;

  const plan = await nextPlan(stage, before, request);
  const folders = await foldersOf(stage, before, plan);
  const found: Survey = new Map(
    answers.map(({ notes, stdout, problem }) => [notes.cluster, { lost: readSurvey(stdout), problem }]),
  );
  for (const [name, { lost }] of found) if (lost === "all") delete folders[name];
  const verdicts = judge(before, plan, { ...request, isGone: lossesIn(before, plan, found) });
  const summary = { ...summarise(plan, verdicts), warnings: warningsAbout(before, plan, found) };
  const isDone = summary.redo.length === 0 && run.state === "succeeded" && summary.kept === before.tasks.count;
  if (request.dryRun || isDone) return { ...summary, run: runView(before) };

  await markLive(stage, id, run.generation + 1);
  const after = await changeRun(stage, id, (snapshot) => {
    if (snapshot.run.resumed?.key === key) return snapshot;
    if (snapshot.run.generation !== (answers[0]?.notes.generation ?? run.generation))
      throw new ConflictError(`Run ${id} has been resumed meanwhile.`);
    const next = plan === before.plan ? snapshot.plan : plan;
    nextGeneration(snapshot, { plan: next, verdicts, folders, environment: request.environment, key, now: Date.now() });
    return snapshot;
  });
  await startExecution(stage, "run", after.run.execution, { runId: id });
  return { ...summary, run: runView(after) };
}
