import type { Size, Slot } from "../allocator.ts";
import type { Plan } from "../plan.ts";
import type { Failure } from "./attempts.ts";
import type { Tasks } from "./tasks.ts";

/** All that is known of a run. Deciding changes `run` and `tasks` in place; they are then stored as one. */
export interface Snapshot {
  plan: Plan;
  run: Run;
  tasks: Tasks;
}

/** Times are epoch milliseconds. */
export interface Run {
  id: string;
  state: "running" | "succeeded" | "failed" | "cancelled";
  /** Raised by every stored change. */
  version: number;
  /** Raised by `resume`. */
  generation: number;
  /** Raised whenever a new execution takes the run over. */
  epoch: number;
  /** The one execution that may drive the run. */
  execution: string;
  /** Executions that have failed in a row. */
  strikes: number;
  /** Counts the decisions that had effects outside the table. */
  wave: number;
  /** The last number given to a batch or a chore. */
  serial: number;
  startedBy: string;
  /** A digest of the request, to tell a repeat from another request under the same idempotency key. */
  request?: string;
  environment?: string;
  simulated: boolean;
  createdAt: number;
  endedAt?: number;
  /** The latest resume, and its idempotency key. */
  resumed?: { at: number; key: string };
  /** `failure` comes from `on_failure: cancel`, and spares the jobs that are meant for failures. */
  stop?: { cause: "cancel" | "failure" | "fault"; message: string };
  clusters: Record<string, ClusterState>;
  chores: Record<number, Chore>;
  /** One character for each job: `1` once its end has been put in `news`. Absent until the start has been. */
  announced?: string;
  /** What the latest wave has to tell the world: states of the run, and jobs that ended. */
  news: (Run["state"] | number)[];
  /** The end of the log of one failed task, for the first few jobs that have one. */
  tails: Record<string, { task: number; text: string }>;
  /** By job: a few places that its files were published to. */
  published?: Record<string, string[]>;
}

/** Where a cluster's commands run. */
export interface Site {
  instance: string;
  user: string;
  ssh?: string;
  jump?: string;
}

export interface ClusterState {
  phase: "unused" | "opening" | "open" | "closing" | "closed";
  site?: Site;
  /** Where run folders go unless the workflow says otherwise. Default: `$HOME/muster`. */
  defaultBaseDir?: string;
  workdir?: string;
  /** Of the folder, by `cleanup: true` or `muster clean`. */
  removal?: "asked" | "done";
  address?: string;
  /** Tells apart two schedulers of one kind behind one site. */
  controller?: string;
  /** Something that the user should know, such as a teardown that keeps failing. */
  message?: string;
  /** Why no more tasks can run here. */
  failure?: Failure;
  unreachable?: { since: number; message: string; part: "head" | "scheduler" };
  /** The last report that has been recorded. */
  cursor: number;
  /** When the last recorded reply of the scheduler was asked for, by the head's clock. */
  queueAt: number;
  /** The scheduler's limit on the tasks of one array. */
  maxArray?: number;
  /** Set while the scheduler turns batches away for now. `size` is how many tasks to try next. */
  pressure?: { since: number; until: number; size: number; message: string };
  /** A running mean of how long placed tasks take. */
  taskMillis?: number;
  /** A provisioned cluster's nodes power off at `deadline`. `failures` counts the launches that failed in a row. */
  fleet?: { deadline: number; failures: number; retryAt?: number; headLost?: boolean };
  /** When outputs last began to leave a provisioned cluster ahead of its end. */
  storedAt?: number;
  /** How the saving of a provisioned cluster's logs and outputs last went. */
  saving?: { done?: boolean; error?: string; failedAt?: number };
  /** The size of a worker that is yet to be launched. */
  worker?: Size;
  nodes: Record<string, Node>;
  batches: Record<number, Batch>;
}

/** Somewhere for Muster itself to place tasks: a shell cluster's head, a provisioned node or a packed allocation. */
export interface Node extends Size {
  state: "starting" | "ready" | "stopping" | "gone";
  host: string;
  /** It is the head, and no pilot runs there: an order starts its workers. */
  direct?: boolean;
  type?: string;
  startedAt: number;
  endedAt?: number;
  expiresAt?: number;
  idleSince?: number;
  /** On EC2: the launch that makes it, and then the instance. */
  launch?: string;
  instanceId?: string;
  /** Why it is being stopped, if not for being idle. */
  lost?: Failure;
}

interface Sent {
  /** When it, or its withdrawal, was last sent. Absent: it is due. */
  sentAt?: number;
  /** By the head's clock. */
  receivedAt?: number;
  /** Why the last order for it failed. */
  trouble?: string;
  /** It holds jobs that are meant for failures. */
  spared?: boolean;
  /** Repeated until the node confirms it. `as` is what becomes of the tasks that have not ended. */
  withdrawn?: { as: "cancelled" | "refused" | "pending"; message?: string };
}

/** A batch in a scheduler's queue: an array of one job's tasks, or an allocation for packed jobs. */
export interface Queued extends Sent {
  kind: "array" | "allocation";
  name: string;
  job?: number;
  throttle?: number;
  /** Absent while it is not known whether the scheduler took it. */
  id?: string;
  /** Why it waits, in the scheduler's words. */
  waits?: string;
  /** Since when the scheduler has had it as hopeless or has not listed it, by the head's clock. */
  doubtedAt?: number;
}

/** A batch for Muster's own worker on one node. Each lane runs one task at a time on its slots. */
export interface Hand extends Sent {
  kind: "hand";
  node: string;
  /** Set where `max_parallel` counts these lanes. */
  job?: number;
  /** A lane that has been given back is empty. */
  lanes: Slot[][];
}

export type Batch = Queued | Hand;

/** Slow work beside the graph, done by an execution of its own. It is in the run until that has ended it. */
export type Chore = { cluster: string; execution: string; strikes: number; started?: boolean } & ChoreWork;

export type ChoreWork =
  | { action: "open" | "close" }
  | { action: "grow" | "shrink"; nodes: string[] }
  /** `tasks` are inclusive ranges of task numbers. */
  | { action: "publish" | "store" | "bring" | "save"; tasks: [number, number][] };

export function newCluster(): ClusterState {
  return { phase: "unused", cursor: 0, queueAt: 0, nodes: {}, batches: {} };
}

export function executionName({ id, generation, epoch }: Pick<Run, "id" | "generation" | "epoch">): string {
  return `${id}-g${generation}-e${epoch}`;
}

type Origin = Pick<Run, "id" | "startedBy" | "request" | "environment" | "simulated" | "createdAt">;

export function newRun(plan: Plan, origin: Origin): Run {
  const counters = { version: 0, generation: 1, epoch: 1, strikes: 0, wave: 0, serial: 0 };
  return {
    ...origin,
    ...counters,
    state: "running",
    execution: executionName({ ...origin, ...counters }),
    clusters: Object.fromEntries(Object.keys(plan.clusters).map((name) => [name, newCluster()])),
    chores: {},
    news: [],
    tails: {},
  };
}

/** `Object.entries` for what is kept by number. */
export function numbered<Item>(items: Record<number, Item>): [number, Item][] {
  return Object.entries(items).map(([number, item]) => [Number(number), item]);
}
