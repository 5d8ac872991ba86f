import type { RunView, TaskView } from "#core/api/views";

/** What a report holds. */
export interface Snapshot {
  takenAt: string;
  run: RunView;
  tasks: TaskView[];
}

/** Where a run's page gets its data: from `muster ui` or from a snapshot. */
export interface Source {
  /** False for a snapshot, which has no logs to read and nothing to cancel or resume. */
  live: boolean;
  now(): number;
  run(id: string, last?: RunView): Promise<RunView>;
  tasks(id: string, job: string): Promise<TaskView[]>;
}

export const snapshotSource = ({ takenAt, run, tasks }: Snapshot): Source => ({
  live: false,
  now: () => Date.parse(takenAt),
  run: async () => run,
  tasks: async (_, job) => tasks.filter((task) => task.job === job),
});
