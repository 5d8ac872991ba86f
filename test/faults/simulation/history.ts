import type { Run } from "#core/run/state";
import { hasEnded, type Task } from "#core/run/tasks";
import type { SdkCall } from "#local/clients";
import type { WireReply } from "#local/wire";
import { unpack } from "#services/packing";
import type { Faults } from "./faults.ts";

export interface Stored {
  run: Run;
  /** Those that nothing has happened to are absent. */
  tasks: Task[];
}

const phases = ["unused", "opening", "open", "closing", "closed"];

function* stepsBack(before: Stored, { run, tasks }: Stored) {
  if (run.version !== before.run.version + 1) yield `version ${run.version} replaced ${before.run.version}`;
  if (before.run.state !== "running" && run.state !== before.run.state) yield `a run that had ended is ${run.state}`;
  for (const [name, { cursor, phase }] of Object.entries(before.run.clusters)) {
    const now = run.clusters[name];
    if (now.cursor < cursor || phases.indexOf(now.phase) < phases.indexOf(phase)) yield `cluster ${name} went back`;
  }
  for (const [number, was] of before.tasks.entries()) {
    const task = tasks[number];
    if (was && (!task || task.attempt < was.attempt || (hasEnded(was) && task.state !== was.state)))
      yield `task ${number} went from ${was.state} to ${task?.state}`;
  }
}

const decode = ({ B }) => unpack(Buffer.from(B, "base64"));

/** Follows every write that the table accepts. */
export class History {
  readonly runs = new Map<string, Stored>();
  readonly violations: string[] = [];
  readonly #pages = new Map<string, Task[]>();
  readonly #faults: Faults;

  constructor(faults: Faults) {
    this.#faults = faults;
  }

  note({ caller, operation, input }: SdkCall, { status, body }: WireReply) {
    const subject = input.Comment ?? input.name ?? input.Key?.pk?.S ?? input.Item?.pk.S ?? input.CommandId ?? "";
    this.#faults.log(`${caller} ${operation} ${subject} ${status === 200 ? "" : String(body).slice(0, 90)}`);
    if (status !== 200) return;
    if (input.Item?.tasks) this.#pages.set(input.Item.sk.S, decode(input.Item.tasks));
    const document = input.ExpressionAttributeValues?.[":document"];
    if (!document) return;
    const { run, pages } = decode(document);
    const tasks = pages.flatMap((page) => this.#pages.get(page) ?? page ?? Array.from({ length: 500 }));
    const before = this.runs.get(run.id);
    for (const step of before ? stepsBack(before, { run, tasks }) : [])
      this.violations.push(`States only move forward, but ${step}.`);
    this.runs.set(run.id, { run, tasks });
    const states = tasks.slice(0, 30).map((task) => `${task?.state ?? "pending"}:${task?.attempt ?? 1}`);
    this.#faults.log(`RUN ${run.id} ${run.state} ${states.join(" ")} ${JSON.stringify([run.chores, run.clusters])}`);
  }

  haveEnded = (count: number) => [...this.runs.values()].filter(({ run }) => run.state !== "running").length === count;
}
