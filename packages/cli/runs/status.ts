import type { TaskView } from "#core/api/views";
import type { JsonOption } from "../options.ts";
import { colours, oneLine, print, printJson, table } from "../output.ts";
import { findRun, findTasks } from "./find.ts";
import { follow } from "./follow.ts";
import { elapsed, painted, why } from "./phrases.ts";
import { report } from "./report.ts";

interface StatusOptions extends JsonOption {
  watch?: boolean;
  all?: boolean;
  job?: string;
}

function taskRow(task: TaskView): string[] {
  const values = Object.entries(task.values).map(([name, value]) => `${name}=${value}`);
  const time = elapsed(task.startedAt, task.endedAt);
  return [String(task.index), painted(task.state, colours), time, oneLine(values.join(" ")), why(task)];
}

export async function status(prefix: string | undefined, options: StatusOptions): Promise<void> {
  const run = await findRun(prefix);
  if (options.watch) return follow(run, options);
  if (options.job === undefined) return options.json ? printJson(run) : print(report(run, colours, options.all));
  const tasks = await findTasks(run.id, options.job);
  if (options.json) printJson(tasks);
  else print(table([["TASK", "STATE", "TIME", "VALUES"].map(colours.dim), ...tasks.map(taskRow)]));
}
