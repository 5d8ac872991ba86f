import type { JobView, RunView } from "#core/api/views";
import { total } from "#core/counts";
import { deployedApi } from "../connection.ts";
import { type Colours, oneLine, printable, windowWidth, wrapped } from "../output.ts";
import { clusterLines, headline, jobLines } from "./overview.ts";
import { why } from "./phrases.ts";

const most = { jobs: 40, failures: 3, results: 20 };

/** A command that the user can paste. */
export function command(words: string): string {
  const api = deployedApi();
  return oneLine(`muster ${words}${api ? ` --api ${api}` : ""}`);
}

function failureLines(run: RunView, name: string, job: JobView, colours: Colours): string[] {
  const task = total(job.tasks) > 1 ? job.failedTask : undefined;
  const subject = oneLine(task === undefined ? `Job ${name}` : `Task ${task} of job ${name}`);
  const log = printable(job.logTail ?? "").trimEnd();
  const logs = command(`logs ${run.id} ${name}${task === undefined ? "" : ` --task ${task}`}`);
  return [
    ...wrapped(`${colours.red(`${subject} failed:`)} ${why(job)}`, windowWidth()),
    ...(log ? log.split("\n").map((line) => `  ${colours.dim("|")} ${line}`) : []),
    ...(log ? [`  Whole log: ${logs} [--stderr]`] : []),
  ];
}

function listed(title: string, items: string[], limit: number): string[] {
  if (items.length <= 1) return items.map((item) => `${title}: ${oneLine(item)}`);
  const rest = items.length > limit ? [`  and ${items.length - limit} more`] : [];
  return [`${title}s:`, ...items.slice(0, limit).map((item) => `  ${oneLine(item)}`), ...rest];
}

/** A provisioned cluster's folder goes with its nodes. */
function folders({ clusters }: RunView): string[] {
  const kept = Object.entries(clusters).filter(([, { provisioned, state }]) => !(provisioned && state === "closed"));
  const several = Object.keys(clusters).length > 1;
  return kept.flatMap(([name, { workdir, removed }]) =>
    workdir && !removed ? `${workdir}${several ? ` (on ${name})` : ""}` : [],
  );
}

/** All that a user needs to know about a run: its jobs, what went wrong, where things are and what to do next. */
export function report(run: RunView, colours: Colours, all = false): string {
  const limits = all ? { jobs: Infinity, failures: Infinity, results: Infinity } : most;
  const jobs = Object.entries(run.jobs);
  const failed = jobs.filter(([, job]) => job.state === "failed").slice(0, limits.failures);
  const results = new Set(jobs.flatMap(([, job]) => job.published ?? []));
  const stopped = run.state === "failed" || run.state === "cancelled";
  const paragraphs = [
    [headline(run, colours), ...jobLines(run, colours, limits.jobs, windowWidth())],
    [
      ...(run.message ? [printable(run.message)] : []),
      ...clusterLines(run, colours).flatMap((line) => wrapped(line, windowWidth())),
    ],
    ...failed.map(([name, job]) => failureLines(run, name, job, colours)),
    [
      ...listed("Result", [...results], limits.results),
      ...listed("Folder", folders(run), Infinity),
      ...(stopped ? [`To go on from here: ${command(`resume ${run.id}`)} [FILE]`] : []),
    ],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}
