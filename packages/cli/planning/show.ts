import prettyMilliseconds from "pretty-ms";
import { counted } from "#core/counts";
import type { Forecast } from "#core/forecast/forecast";
import { at, type Plan } from "#core/plan";
import { colours, oneLine, printable, table } from "../output.ts";

const barWidth = 24;
const headings = ["JOB", "CLUSTER", "NEEDS", "TASKS", "EACH", "START", "END", ""];

const time = (seconds: number) => prettyMilliseconds(Math.round(seconds * 10) * 100, { unitCount: 2 });

function abridged(names: string[], separator: string, most: number): string {
  return (names.length > most ? [...names.slice(0, most - 1), `… ${names.at(-1)}`] : names).join(separator);
}

function row(job: Forecast["jobs"][number], total: number, critical: boolean): string[] {
  const first = [job.name, job.cluster, abridged(job.needs, ", ", 3), String(job.tasks)];
  if (!job.runs) return [...first, "", "", "", colours.dim(job.problem ? "would fail" : "would not run")];
  const column = (seconds: number) => Math.round((seconds / total) * barWidth);
  const offset = Math.min(barWidth - 1, column(job.startSeconds));
  const bar = (critical ? "█" : "░").repeat(Math.max(1, column(job.endSeconds) - offset));
  const each = `${time(job.taskSeconds)} ${colours.dim(`(${job.source})`)}`;
  return [...first, each, time(job.startSeconds), time(job.endSeconds), " ".repeat(offset) + bar];
}

export function showForecast({ seconds, jobs, criticalPath, clusters, advice }: Forecast, notes: string[]): string {
  const critical = new Set(criticalPath);
  const rows = jobs.map((job) => row(job, seconds, critical.has(job.name)));
  const facts = [
    ["Predicted time", time(seconds)],
    ["Critical path", abridged(criticalPath, " → ", 12)],
    ...clusters.map(({ cluster, nodes, nodeHours }) => [
      "Node-hours",
      `${nodeHours.toFixed(2)} on ${cluster} (${counted(nodes, "node")})`,
    ]),
    ...notes.map((note) => ["Assumes", note]),
    ...advice.map((text) => ["Advice", text]),
    ...jobs.flatMap(({ name, problem }) =>
      problem ? [[colours.red("Would fail"), `${name}: ${oneLine(problem)}`]] : [],
    ),
  ];
  return `${table([headings.map(colours.dim), ...rows])}\n\n${table(facts)}`;
}

/** Jobs of one scheduler share all of `submit` but its last line, so that alone is shown. */
export function showScripts(plan: Plan, scripts: { script: string; submit?: string }[]): string[] {
  return scripts.map(({ script, submit }, n) => {
    const call = submit ? [colours.dim(`# ${printable(submit.slice(submit.lastIndexOf("\n") + 1))}`)] : [];
    return [colours.bold(`# ${at(plan.jobs, n).name}`), ...call, printable(script.trimEnd())].join("\n");
  });
}
