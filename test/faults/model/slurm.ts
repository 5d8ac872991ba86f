import { sleep } from "../simulation/clock.ts";
import type { Machine, Process } from "./machine.ts";

interface Element {
  name: string;
  id: number;
  position: number;
  state: string;
  script(process: Process, position: number): Promise<boolean>;
  process?: Process;
  endedAt?: number;
}

const rememberedMillis = 300_000;

/** A Slurm controller without accounting. */
export class Slurm {
  down = false;
  /** Each with its free slots. */
  readonly nodes = new Map<Machine, number>();
  #elements: Element[] = [];
  #waiting: Element[] = [];
  #ids = 100;

  running = () => this.#elements.filter(({ state }) => state === "RUNNING");
  holds = (name: string) => this.#elements.some((element) => element.name === name && !element.endedAt);

  submit(name: string, size: number, script: Element["script"]): number {
    const id = ++this.#ids;
    for (let position = 0; position < size; position++) this.enqueue({ name, id, position, script });
    sleep(1000).then(() => this.schedule());
    return id;
  }

  enqueue(job: Omit<Element, "state">) {
    const element = { ...job, state: "PENDING" };
    this.#elements.push(element);
    this.#waiting.push(element);
  }

  schedule() {
    for (const machine of this.nodes.keys()) {
      while (!this.down && machine.up && this.nodes.get(machine) > 0 && this.#waiting.length > 0) {
        const element = this.#waiting.shift();
        if (element.state === "PENDING") this.#start(element, machine);
      }
    }
  }

  /** SIGTERM, and the job then shows this state. */
  stop(element: Element, state: string) {
    if (element.endedAt) return;
    element.state = state;
    if (!element.process) element.endedAt = Date.now();
    else element.process.interrupted = true;
    element.process?.machine.disk.changed();
  }

  cancel(names: string[]) {
    for (const element of this.#elements) if (names.includes(element.name)) this.stop(element, "CANCELLED");
  }

  /** Kills a job, and keeps no trace of it. */
  forget(element: Element) {
    this.#elements = this.#elements.filter((other) => other !== element);
    element.process.kill();
  }

  query(): string[] {
    this.#elements = this.#elements.filter(({ endedAt = Infinity }) => Date.now() - endedAt < rememberedMillis);
    return this.#elements.map(({ name, id, position, state }) => `${name}|${id}_[${position}]|${state}|None`);
  }

  async #start(element: Element, machine: Machine) {
    let ending = "NODE_FAIL";
    element.state = "RUNNING";
    this.nodes.set(machine, this.nodes.get(machine) - 1);
    element.process = machine.spawn(async (process) => {
      await process.sleep(50);
      ending = (await element.script(process, element.position)) ? "COMPLETED" : "FAILED";
    });
    await element.process.ended.promise;
    this.nodes.set(machine, this.nodes.get(machine) + 1);
    Object.assign(element, { state: element.state === "RUNNING" ? ending : element.state, endedAt: Date.now() });
    this.schedule();
  }
}
