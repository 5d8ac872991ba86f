import { groupBy } from "../lists.ts";
import type { Reason } from "../plan.ts";

export type TaskState = "pending" | "queued" | "running" | "succeeded" | "failed" | "cancelled" | "skipped";

export interface Task {
  state: TaskState;
  /** The current attempt, or for a pending task the next. */
  attempt: number;
  /** Failed attempts that count against `retry`, and those that were the platform's fault. */
  spent?: number;
  faults?: number;
  /** Why the attempt before this one failed. */
  after?: Reason;
  /** What retries have grown its limits to. */
  memoryMiB?: number;
  timeSeconds?: number;

  batch?: number;
  position?: number;
  /** In a hand: it runs once the task before it has succeeded, or once all before it have. */
  follows?: "previous" | "all";
  /** Since when the scheduler has had nothing live for it, by the head's clock. */
  missingSince?: number;

  node?: string;
  /** The latest attempt's logs are this and `.out` or `.err`, under the run's folder. An empty one is dropped. */
  log?: string;
  queuedAt?: number;
  startedAt?: number;
  endedAt?: number;
  /** On a running task: it was killed, and the scheduler has yet to say why. */
  exitCode?: number;
  reason?: Reason;
  message?: string;

  /** Where its outputs have gone: `published`, `stored`, and `on:<cluster>`. */
  delivered?: string[];
  publishError?: string;
}

export type Page = readonly Readonly<Task>[];

const tasksPerPage = 500;

const untouched: Readonly<Task> = { state: "pending", attempt: 1 };

export const isLive = ({ state }: Task) => state === "queued" || state === "running";
export const hasEnded = (task: Task) => task.state !== "pending" && !isLive(task);

/** A run's tasks by number. Pages are shared between snapshots, so one is copied when it is first changed. */
export class Tasks {
  readonly count: number;
  readonly changed = new Map<number, Readonly<Task>[]>();
  /** The tasks that have been set since the graph was last walked. */
  readonly touched = new Set<number>();
  readonly #pages: (Page | undefined)[];
  #live?: Set<number>;

  constructor(count: number, pages: (Page | undefined)[] = []) {
    this.count = count;
    this.#pages = [...pages];
  }

  get pageCount(): number {
    return Math.ceil(this.count / tasksPerPage);
  }

  get(number: number): Readonly<Task> {
    return this.#pages[Math.floor(number / tasksPerPage)]?.[number % tasksPerPage] ?? untouched;
  }

  set(number: number, task: Task): void {
    const index = Math.floor(number / tasksPerPage);
    let page = this.changed.get(index);
    if (!page) {
      const first = index * tasksPerPage;
      page = Array.from({ length: Math.min(tasksPerPage, this.count - first) }, (_, n) => this.get(first + n));
      this.changed.set(index, page);
      this.#pages[index] = page;
    }
    page[number % tasksPerPage] = task;
    this.touched.add(number);
    if (isLive(task)) this.#live?.add(number);
    else this.#live?.delete(number);
  }

  update(number: number, change: Partial<Task>): void {
    this.set(number, { ...this.get(number), ...change });
  }

  /** The numbers of the tasks that pass a test, from `first` on. */
  where(test: (task: Readonly<Task>) => boolean, first = 0, count = this.count): number[] {
    const numbers: number[] = [];
    for (let number = first; number < first + count; number++) if (test(this.get(number))) numbers.push(number);
    return numbers;
  }

  tally(first = 0, count = this.count): Partial<Record<TaskState, number>> {
    const counts: Partial<Record<TaskState, number>> = {};
    for (let number = first; number < first + count; number++) {
      const { state } = this.get(number);
      counts[state] = (counts[state] ?? 0) + 1;
    }
    return counts;
  }

  /** The live tasks of each batch. */
  byBatch(): Map<number, number[]> {
    this.#live ??= new Set(this.where(isLive));
    return groupBy([...Uint32Array.from(this.#live).sort()], (number) => this.get(number).batch ?? 0);
  }
}
