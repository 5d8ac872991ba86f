import type { Job, Resources } from "#core/plan";
import type { QueueRow, SubmitOutcome } from "#core/run/reports";

export type { QueueRow, SubmitOutcome };

/**
 * A batch scheduler, as pairs of "build a command" and "read its reply". Commands are bash, run on the head as the
 * user. An adapter does no I/O.
 */
export interface Scheduler {
  /** Prints whatever `readLimits` needs. Runs once, when a cluster opens. It may fail. */
  limits: string;
  /** How many tasks one batch may have. */
  readLimits(stdout: string): number;

  /**
   * Runs at most once, in the batch's own empty-but-for-Muster folder, which it may write to. Each of the `size` tasks
   * must run `bash "$PWD/start.sh" POSITION` (from 0; `$PWD` as at submit), with the submitter's environment, and
   * never be requeued. What the scheduler itself prints for a task is appended to `logs/POSITION.err`.
   */
  submit(batch: BatchRequest): string;
  readSubmit(reply: Reply): SubmitOutcome;

  /**
   * Prints the state of all of this user's batches, one row a line, and fails if it could not find out. A row holds
   * its batch's name, and nothing that changes while the state does not. `missing` holds the ids of batches with tasks
   * that the last reply left out, which accounting may still know; `ids` holds those of all live batches.
   */
  query(missing: string[], ids: string[]): string;
  /** A bash `extglob` pattern for the rows that are worth reporting at once: those that neither wait nor go well. */
  alarm: string;
  /** A row that cannot be read is left out. Where two rows cover one task, the first counts. */
  readQuery(stdout: string): QueueRow[];

  /** Ends the batches with these names. Succeeds only once the scheduler no longer holds them. */
  cancel(names: string[], ids: string[]): string;
}

export interface BatchRequest {
  /** Unique, of `[A-Za-z0-9._-]`, and starts with a letter. */
  name: string;
  size: number;
  /** At most this many tasks at once. */
  throttle?: number;
  /** The job's, with what retries have grown. */
  resources: Resources;
  /** Absent for an allocation that packed jobs share. */
  job?: Job;
  /** The run's folder. */
  workdir: string;
}

/** A batch's positions and throttle, as Slurm, PBS and Torque all spell them. A batch of one task is no array. */
export function arrayOf({ size, throttle }: BatchRequest): string | undefined {
  return size > 1 ? `0-${size - 1}${throttle ? `%${throttle}` : ""}` : undefined;
}

export interface Reply {
  exitCode: number;
  stdout: string;
  stderr: string;
}
