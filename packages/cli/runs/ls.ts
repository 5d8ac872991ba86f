import { getRuns } from "#core/api/runs";
import type { RunSummary } from "#core/api/views";
import { total } from "#core/counts";
import { call } from "../client.ts";
import type { JsonOption } from "../options.ts";
import { colours, note, oneLine, print, printJson, table } from "../output.ts";
import { noRuns } from "./find.ts";
import { clock, elapsed, runState } from "./phrases.ts";

const titles = ["RUN", "NAME", "STATE", "TASKS", "STARTED", "TIME"];
const spare = ["STARTED", "TIME", "TASKS"].map((title) => titles.indexOf(title));

function row(run: RunSummary): string[] {
  const tasks = `${run.tasks.succeeded ?? 0}/${total(run.tasks)}`;
  const time = elapsed(run.createdAt, run.endedAt);
  return [run.id, oneLine(run.name), runState(run, colours), tasks, clock(run.createdAt), time];
}

export async function ls({ limit, json }: JsonOption & { limit: number }): Promise<void> {
  const { runs } = await call(getRuns, { limit });
  if (json) printJson(runs);
  else if (runs.length === 0) note(noRuns);
  else print(table([titles.map(colours.dim), ...runs.map(row)], spare));
}
