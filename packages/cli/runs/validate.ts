import { counted } from "#core/counts";
import { taskTotal } from "#core/plan";
import type { JsonOption, WorkflowOptions } from "../options.ts";
import { print, printJson } from "../output.ts";
import { readWorkflow } from "../reading.ts";

export async function validate(file: string, options: WorkflowOptions & JsonOption): Promise<void> {
  const { plan, warnings } = await readWorkflow(file, options);
  const [jobs, tasks, clusters] = [plan.jobs.length, taskTotal(plan), Object.keys(plan.clusters).length];
  if (options.json) printJson({ valid: true, name: plan.name, jobs, tasks, clusters, warnings });
  else print(`${file} is valid: ${counted(jobs, "job")}, ${counted(tasks, "task")}, ${counted(clusters, "cluster")}.`);
}
