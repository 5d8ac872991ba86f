import { fill, jobOfTask, sweepValues } from "#core/plan";
import { resourcesOf } from "#core/run/attempts";
import type { Snapshot } from "#core/run/state";
import { jobScript } from "./job-script.ts";
import { sh } from "./shell-text.ts";

/** A lost node or a time limit cuts off work that was going well, so what it left is not in doubt. */
const spoilers = ["exit", "out-of-memory", "missing-output"];

/** Jobs that were cut off are named only if no failure explains that. */
function failedJobs({ plan, tasks }: Snapshot): string {
  const causes = tasks.where((task) => task.state === "failed" || !!task.publishError);
  const failed = causes.length > 0 ? causes : tasks.where((task) => task.reason === "cancelled");
  return [...new Set(failed.map((task) => jobOfTask(plan, task).name))].join();
}

/** A batch's table, with the row that `attempt.sh` reads for each task, and the script of each of its jobs. */
export function batchFiles(snapshot: Snapshot, workdir: string, numbers: number[]): Record<string, string> {
  const { plan, run, tasks } = snapshot;
  const files: Record<string, string> = {};
  let failed: string | undefined;
  const rows = numbers.map((number) => {
    const job = jobOfTask(plan, number);
    const task = tasks.get(number);
    const index = number - job.firstTask;
    files[`${job.firstTask}.sh`] ??= jobScript(plan, job);

    const variables = { MUSTER_RUN: run.id, MUSTER_TASK_INDEX: index, ...sweepValues(plan, job, index) };
    const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
    for (const [name, value] of Object.entries(job.env)) {
      if (Array.isArray(value)) assignments.push(`${name}=${fill(value, plan, job, index)}`);
    }
    if (job.when !== "success") {
      failed ??= failedJobs(snapshot);
      assignments.push(`MUSTER_FAILED_JOBS=${failed}`);
    }
    const dir = job.dir === undefined ? workdir : `${workdir}/${fill(job.dir, plan, job, index)}`;
    const outputs = job.outputs.map((output) => fill(output, plan, job, index));
    const limit = resourcesOf(job, task).timeSeconds ?? "";
    const leftovers = spoilers.includes(task.after ?? "") ? 1 : "";
    return sh`task=${number} attempt=${task.attempt} script=${job.firstTask} dir=${dir} limit=${limit} leftovers=${leftovers} outputs=(${outputs}) variables=(${assignments})\n`;
  });
  return { ...files, tasks: rows.join("") };
}
