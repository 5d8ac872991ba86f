import { at, type Cluster } from "#core/plan";
import { interestIn } from "#core/run/interest";
import type { Report } from "#core/run/reports";
import type { Snapshot } from "#core/run/state";
import { schedulerOf } from "./adapters.ts";
import { ledgerOf } from "./folder.ts";
import { lean } from "./library.ts";
import ledger from "./node/ledger.sh";
import watch from "./node/watch.sh";
import { decodeField, readRecord } from "./records.ts";
import { sh } from "./shell-text.ts";

export interface Watched {
  snapshot: Snapshot;
  cluster: Cluster;
}

export const quietHourSeconds = 3600;

/** How long records that unblock nothing may wait. A queue's tasks come in thousands, and each report is a command. */
const longestGatherSeconds = { placed: 30, queued: 300 };

/** Watches clusters that share a site and a scheduler. With `atOnce` it reports without waiting. */
export function watchScript(watched: Watched[], atOnce: boolean): string {
  const { cluster: first } = at(watched, 0);
  const missing: string[] = [];
  const ids: string[] = [];
  const follows = watched.map(({ snapshot, cluster: { name } }) => {
    const { run } = snapshot;
    const { cursor, queueAt, batches } = at(run.clusters, name);
    const interest = interestIn(snapshot, name);
    missing.push(...interest.missing);
    ids.push(...Object.values(batches).flatMap((batch) => (batch.kind !== "hand" && batch.id) || []));
    const label = `${run.id} ${name} ${run.generation}`;
    return sh`follow ${label} ${ledgerOf(run, name)} ${cursor} ${interest.quorum} ${queueAt} ${Number(interest.eager)}`;
  });
  const scheduler = first.scheduler === "shell" ? undefined : schedulerOf(first);
  const period = Math.ceil(Math.min(...watched.map(({ cluster }) => cluster.periodSeconds)));
  return [
    lean(ledger),
    lean(watch),
    ...(scheduler ? [`query() {\n${scheduler.query(missing, ids)}\n}`, sh`alarm=${scheduler.alarm}`] : []),
    ...follows,
    `watch_ledgers ${period} ${longestGatherSeconds[scheduler ? "queued" : "placed"]} ${atOnce ? 0 : quietHourSeconds}`,
  ].join("\n");
}

/** What a watch printed about one cluster of one run. */
export interface Section {
  runId: string;
  cluster: string;
  generation: number;
  /** What keeps the watch from reporting on the run's folder, if anything does. */
  fault?: "missing" | "full";
  cursor: number;
  lines: string[];
}

export function readSections(stdout: string): Section[] {
  const sections: Section[] = [];
  for (const line of stdout.split("\n")) {
    const [, kind, runId, cluster, generation, cursor] =
      /^(ledger|missing|full) (\w+) (\S+) (\d+)(?: (\d+))?$/.exec(line) ?? [];
    if (!runId || !cluster) sections.at(-1)?.lines.push(line);
    else
      sections.push({
        runId,
        cluster,
        generation: Number(generation),
        fault: kind === "missing" || kind === "full" ? kind : undefined,
        cursor: Number(cursor ?? 0),
        lines: [],
      });
  }
  return sections;
}

export function readReport(cluster: Cluster, cursor: number, lines: string[]): Report {
  const scheduler = cluster.scheduler === "shell" ? undefined : schedulerOf(cluster);
  const report: Report = { cursor, records: lines.flatMap((line) => readRecord(line, scheduler) ?? []) };
  const [, time, exitCode, field] = /^queue (\d+) (\d+) (=\S*)$/.exec(lines[0] ?? "") ?? [];
  if (!time || !scheduler) return report;
  const text = decodeField(field);
  const reply =
    exitCode === "0" ? { rows: scheduler.readQuery(text) } : { error: text.trim() || "The scheduler does not answer." };
  return { ...report, queue: { at: Number(time), ...reply } };
}
