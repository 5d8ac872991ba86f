import { getTasks } from "#core/api/runs";
import { jobNamed } from "#core/run/logs";
import { taskViews } from "#core/run/view";
import { resolveRunId } from "#services/run-lists";
import { loadRun } from "#services/runs";
import { route } from "../route.ts";

export const handler = route(getTasks, async ({ id, job, from, limit }, stage) => {
  const snapshot = await loadRun(stage, await resolveRunId(stage, id));
  const { firstTask, taskCount } =
    job === undefined ? { firstTask: 0, taskCount: snapshot.tasks.count } : jobNamed(snapshot.plan, job);
  const to = Math.min(from + limit, taskCount);
  const tasks = from < to ? taskViews(snapshot, firstTask + from, firstTask + to) : [];
  return { tasks, next: to < taskCount ? to : undefined };
});
