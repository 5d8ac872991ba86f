/** What the launcher and the daemon say to each other. Builds replace one another through it, so only add to it. */

/** GET gives the stack's `Running`; DELETE gives the same, and stops it. */
export const controlPath = "/_stack";

export interface Counters {
  /** As Step Functions bills them: states entered, and retries. */
  transitions: number;
  commands: number;
  /** Items written or deleted. */
  tableWrites: number;
  /** Calls that read. */
  tableReads: number;
}

export interface Running {
  running: true;
  home: string;
  pid: number;
  host: string;
  socketPath: string;
  logPath: string;
  build: string;
  startedAt: string;
  memoryMiB: number;
  counters: Counters;
}

/** A new daemon's one message to the process that started it. `taken` means that another has the table's lock. */
export type Greeting = { outcome: "ready" | "taken" } | { outcome: "failed"; message: string };
