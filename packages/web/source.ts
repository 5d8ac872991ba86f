import type { ManifestEntry } from "#core/api/manifest";
import type { RunView, TaskView } from "#core/api/views";

export const streams = ["stdout", "stderr"] as const;
export type Stream = (typeof streams)[number];

export interface LogName {
  id: string;
  job: string;
  task?: number;
  stream: Stream;
}

/** The end of a log. `size` is that of all of it, in bytes. */
export interface LogTail {
  text: string;
  size: number;
  whole: boolean;
}

export const logKey = ({ job, task, stream }: LogName) => `${job} ${task} ${stream}`;

/** `total` may be more than are listed. */
export interface Manifest {
  files: ManifestEntry[];
  total: number;
}

/** What a report holds. */
export interface ReportData {
  takenAt: string;
  run: RunView;
  tasks: TaskView[];
  manifest: Manifest;
  /** By `logKey`. */
  logs: Record<string, LogTail>;
}

/** Where a run's page gets its data: from `muster ui` or from a snapshot. */
export interface Source {
  /** False for a snapshot, which has only some logs and nothing to cancel or resume. */
  live: boolean;
  now(): number;
  run(id: string, last?: RunView): Promise<RunView>;
  tasks(id: string, job: string): Promise<TaskView[]>;
  files(id: string): Promise<Manifest>;
  log(name: LogName): Promise<LogTail | undefined>;
}

export const snapshotSource = ({ takenAt, run, tasks, manifest, logs }: ReportData): Source => ({
  live: false,
  now: () => Date.parse(takenAt),
  run: async () => run,
  tasks: async (_, job) => tasks.filter((task) => task.job === job),
  files: async () => manifest,
  log: async (name) => logs[logKey(name)],
});
