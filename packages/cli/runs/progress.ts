import type { JobView, RunView } from "#core/api/views";
import { total } from "#core/counts";
import { note, noteColours, oneLine } from "../output.ts";
import { clusterLines, countStates, headline, jobDetail, jobLines, taskFraction } from "./overview.ts";
import { clock, runState, tally } from "./phrases.ts";

export interface Progress {
  show(run: RunView): void;
  /** Makes way for other output. */
  clear(): void;
}

/** More changes than this at once are summed up in a line. */
const mostLines = 20;

/** For a terminal: one picture, redrawn in place and cut to the window. */
async function picture(): Promise<Progress> {
  const [{ logUpdateStderr }, { default: truncate }] = await Promise.all([
    import("log-update"),
    import("cli-truncate"),
  ]);
  return {
    show(run) {
      const { rows, columns } = process.stderr;
      const clusters = clusterLines(run, noteColours);
      const room = Math.max(2, rows - clusters.length - 3);
      const spread = jobLines(run, noteColours, room, columns);
      const jobs = spread.length <= room ? spread : jobLines(run, noteColours, room);
      const lines = [headline(run, noteColours), ...jobs, ...clusters];
      logUpdateStderr(lines.map((line) => truncate(line, columns)).join("\n"));
    },
    clear: logUpdateStderr.clear,
  };
}

/** A sweep is news once for each tenth of its tasks, and with each failure; its tasks' waits come and go too often. */
function news({ state, tasks, attempts, message }: JobView): string {
  const tenths = Math.floor((10 * (tasks.succeeded ?? 0)) / total(tasks));
  if (state === "running") return [state, tenths, attempts, Math.min(tasks.failed ?? 0, mostLines)].join();
  return state === "pending" ? "" : [state, tenths, attempts, message].join();
}

function entry(name: string, job: JobView): string {
  return [oneLine(`${name} ${job.state} ${taskFraction(job)}`), jobDetail(job)].filter(Boolean).join(": ");
}

function changes(before: RunView | undefined, run: RunView): string[] {
  const changed = Object.entries(run.jobs).filter(([name, job]) => {
    const earlier = before?.jobs[name];
    return news(job) !== (earlier ? news(earlier) : "");
  });
  const jobs =
    changed.length > mostLines
      ? [`jobs: ${tally(countStates(Object.values(run.jobs)))}`]
      : changed.map(([name, job]) => entry(name, job));
  const known = before ? clusterLines(before, noteColours) : [];
  const clusters = clusterLines(run, noteColours).filter((line) => !known.includes(line));
  const announce = !before || (run.stopping && !before.stopping && run.state === "running");
  const title = oneLine(`Run ${run.id} of ${run.name}: ${runState(run, noteColours)}`);
  return [...(announce ? [title] : []), ...clusters, ...jobs];
}

/** For a pipe or a log: a line for each change. */
function journal(): Progress {
  let shown: RunView | undefined;
  return {
    show(run) {
      if (run === shown) return;
      for (const line of changes(shown, run)) note(`${clock(Date.now()).slice(11)} ${line}`);
      shown = run;
    },
    clear() {},
  };
}

export async function openProgress(): Promise<Progress> {
  const { isTTY, columns } = process.stderr;
  return isTTY && columns > 0 && process.env.TERM !== "dumb" ? picture() : journal();
}
