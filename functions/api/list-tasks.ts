import { getTasks } from "#core/api/runs";
import { NotFoundError } from "#core/errors";
import { type Plan, taskTotal } from "#core/plan";
import { taskViews } from "#core/run/view";
import { resolveRunId } from "#services/run-lists";
import { loadRun } from "#services/runs";
import { route } from "../route.ts";

function tasksOf(plan: Plan, name?: string) {
  if (name === undefined) return { firstTask: 0, taskCount: taskTotal(plan) };
  const job = plan.jobs.find((job) => job.name === name);
  if (!job) throw new NotFoundError(`This run has no job named "${name}".`);
  return job;
}

export const handler = route(getTasks, async ({ id, job, from, limit }, stage) => {
  const snapshot = await loadRun(stage, await resolveRunId(stage, id));
  const { firstTask, taskCount } = tasksOf(snapshot.plan, job);
  const to = Math.min(from + limit, taskCount);
  const tasks = from < to ? taskViews(snapshot, firstTask + from, firstTask + to) : [];
  return { tasks, next: to < taskCount ? to : undefined };
});
