import type { Reason } from "../plan.ts";

export type SubmitOutcome =
  | { outcome: "accepted"; id: string; warning?: string }
  /** It will never be accepted as it is. */
  | { outcome: "refused"; message: string }
  /** Certainly not queued. `limit`: fewer tasks may get in. `vague`: it may also be a request that can never fit. */
  | { outcome: "later"; message: string; limit?: boolean; vague?: boolean }
  /** It may have been queued. */
  | { outcome: "unknown"; message: string };

export interface QueueRow {
  name: string;
  id: string;
  /** A batch that is no array has position 0. */
  positions: number[];
  /** `hopeless` waits and can never start. A state that the adapter does not know is `running`. */
  state: "waiting" | "hopeless" | "running" | "completed" | "failed";
  /** For `failed`. */
  reason?: Reason;
  exitCode?: number;
  /** Why it waits or ended, for the user. */
  message?: string;
}

/** What a node writes down about a batch. `at` is by its own clock. Recording one twice changes nothing. */
export type NodeRecord = { batch: number; at: number } & (
  | { kind: "receipt"; submit: SubmitOutcome }
  /** A hand has reached its node, or an allocation has started. */
  | { kind: "taken"; host: string }
  | { kind: "start"; task: number; attempt: number; host: string }
  /** `signal`: it was killed, and only the scheduler knows why. */
  | {
      kind: "end";
      task: number;
      attempt: number;
      exitCode: number;
      cause: "success" | "signal" | Reason;
      message?: string;
      tail?: string;
    }
  /** The tasks from position `from` up to, but without, `to` have not started and will not. */
  | { kind: "returned"; from: number; to: number }
  | { kind: "free"; lane: number }
  /** Nothing more will come of the batch. `crashed`: its records may be incomplete. */
  | { kind: "done"; crashed: boolean }
);

/** All that is new on one cluster of one run. */
export interface Report {
  cursor: number;
  records: NodeRecord[];
  /** Asked for before the records were read, so a task that had left the queue by then has its record here. */
  queue?: { at: number } & ({ rows: QueueRow[] } | { error: string });
}
