import type { Disk, Machine, Process } from "./machine.ts";

export interface Row {
  run: string;
  task: number;
  attempt: number;
  dir: string;
  outputs: string[];
  /** What its job's script says: how long it takes, and how many of its attempts fail. */
  seconds: number;
  failures: number;
}

export interface Batch {
  rows: Row[];
  lanes: number;
  chains: number[];
  budget: number;
  claim?: Process | "cancelled";
  receipt?: string;
  /** A worker has it, and has yet to say that it is done. */
  working?: boolean;
}

/** node/ledger.sh. Journals are not told apart from the inbox. */
export class Ledger {
  readonly opened = Date.now();
  readonly batches = new Map<number, Batch>();
  readonly cancelled = new Set<number>();
  readonly claims = new Set<string>();
  readonly reports = new Map<number, string[]>();
  readonly mailboxes = new Map<string, number[]>();
  inbox = { lines: [] as string[], news: false, urgent: false, ends: 0 };
  ordered = { at: 0, quorum: 0 };
  queue = { at: 0, code: 0, text: "", alarms: "" };
  asked = 0;
  closed = false;
  readonly #disk: Disk;

  constructor(disk: Disk) {
    this.#disk = disk;
  }

  post(urgent: boolean, kind: string, batch: number, ...fields: unknown[]) {
    this.inbox.lines.push([kind, batch, Date.now(), ...fields].join(" "));
    this.ring(urgent);
  }

  ring(urgent = true) {
    this.inbox.news = true;
    this.inbox.urgent ||= urgent;
    this.#disk.changed();
  }

  isCancelled = (number: number) => this.closed || this.cancelled.has(number);

  claim(batch: Batch, process: Process): boolean {
    batch.claim ??= process;
    return batch.claim === process;
  }

  mailbox(node: string): number[] {
    if (!this.mailboxes.has(node)) this.mailboxes.set(node, []);
    return this.mailboxes.get(node);
  }

  abandoned = (machine: Machine) =>
    [...this.batches].filter(([, { working, claim }]) => working && claim.machine === machine && !claim.alive);

  buryWorkers(machine: Machine) {
    for (const [number, batch] of this.abandoned(machine)) {
      batch.working = false;
      this.post(true, "done", number, Number(batch.claim.boot !== machine.boots));
    }
  }
}
