import { existsSync } from "node:fs";
import { getRuns } from "#core/api/runs";
import type { TaskView } from "#core/api/views";
import { forecast } from "#core/forecast/forecast";
import { at, type Job, type Plan } from "#core/plan";
import { isPlaced } from "#core/run/demands";
import { logPath } from "#local/home";
import { schedulerOf } from "#schedulers/adapters";
import { jobScript } from "#schedulers/job-script";
import { call } from "../client.ts";
import { deployedApi } from "../connection.ts";
import { UnreachableError } from "../failure.ts";
import type { JsonOption, WorkflowOptions } from "../options.ts";
import { print, printJson, warn } from "../output.ts";
import { readWorkflow } from "../reading.ts";
import { findTasks } from "../runs/find.ts";
import { assumptionsFor } from "./assumptions.ts";
import { showForecast, showScripts } from "./show.ts";

interface Options extends JsonOption, WorkflowOptions {
  scripts: boolean;
  history: boolean;
}

/** The tasks of the latest real run of this name that has ended. A plan needs no stack, so none is made for it. */
async function lastRun(name: string): Promise<TaskView[]> {
  if (!deployedApi() && !existsSync(logPath())) return [];
  try {
    const { runs } = await call(getRuns, { limit: 200 });
    const last = runs.find((run) => run.name === name && !run.simulated && run.endedAt && run.tasks.succeeded);
    return last ? await findTasks(last.id) : [];
  } catch (error) {
    if (!(error instanceof UnreachableError)) throw error;
    warn(`Going by time limits, without the last run's times. ${error.message}`);
    return [];
  }
}

/** What each task runs, and for a scheduler the last line of what submits the job. */
function scriptsOf(plan: Plan, job: Job) {
  const cluster = at(plan.clusters, job.cluster);
  const script = jobScript(plan, job);
  if (isPlaced(cluster, job, job.resources)) return { script };
  const { name, taskCount: size, maxParallel: throttle, resources } = job;
  return { script, submit: schedulerOf(cluster).submit({ name, size, throttle, resources, job, workdir: "WORKDIR" }) };
}

export async function plan(file: string, options: Options): Promise<void> {
  const { plan } = await readWorkflow(file, options);
  const { notes, ...assumptions } = assumptionsFor(plan);
  const predicted = forecast(plan, options.history ? await lastRun(plan.name) : [], assumptions);
  const scripts = options.scripts ? plan.jobs.map((job) => scriptsOf(plan, job)) : [];
  if (options.json) {
    const jobs = Object.fromEntries(predicted.jobs.map(({ name, ...job }, n) => [name, { ...job, ...scripts[n] }]));
    printJson({ ...predicted, jobs, assumptions: notes });
  } else print([...showScripts(plan, scripts), showForecast(predicted, notes)].join("\n\n"));
}
