import { getRun, getRuns, getTasks } from "#core/api/runs";
import type { RunView, TaskView } from "#core/api/views";
import { NotFoundError } from "#core/errors";
import { call } from "../client.ts";

/** A run by its id or a unique prefix of it. With neither, the latest. */
export async function findRun(prefix?: string): Promise<RunView> {
  const id = prefix ?? (await call(getRuns, { limit: 1 })).runs[0]?.id;
  if (id === undefined) throw new NotFoundError("There are no runs yet. Start one with: muster run FILE");
  return call(getRun, { id });
}

/** Every task of a run, or of one of its jobs. */
export async function findTasks(id: string, job?: string): Promise<TaskView[]> {
  const tasks: TaskView[] = [];
  let from: number | undefined = 0;
  while (from !== undefined) {
    const page: { tasks: TaskView[]; next?: number } = await call(getTasks, { id, job, from, limit: 5000 });
    tasks.push(...page.tasks);
    from = page.next;
  }
  return tasks;
}
