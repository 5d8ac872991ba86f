import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MemoryLevel } from "memory-level";
import { logger } from "#functions/handler";
import { application } from "#local/application";
import type { BusEvent } from "#local/bus";
import type { Interceptor, SdkCall } from "#local/clients";
import type { Runner } from "#local/runner";
import { thisMachine } from "#local/settings";
import { type Application, createStack, type Stack } from "#local/stack";
import { runCommand } from "../model/commands.ts";
import { Fleet } from "../model/fleet.ts";
import { Head } from "../model/head.ts";
import { Machine } from "../model/machine.ts";
import type { Attempt } from "../model/work.ts";
import { advanceUntil, fakeTimeAndChance, second, sleep } from "./clock.ts";
import { Faults } from "./faults.ts";
import { History } from "./history.ts";
import { faultyAgent, faultyCourier, faultyNetwork } from "./service-faults.ts";

logger.setLogLevel("SILENT");
// Loading takes real time, which would change the order of events.
await Promise.all(Object.keys(application.topology.functions).map(application.load));

export interface Setting {
  application?: Application;
  /** How many tasks each of an existing Slurm's two nodes runs at once. */
  slots?: number;
  /** Sees each SDK call before it takes effect. */
  onCall?(call: SdkCall): void;
  onEvent?(event: BusEvent): void;
}

/** The real stack on a fake clock, with models of the machines that it sends commands to. */
export class World {
  readonly #restore: () => void;
  readonly #home = mkdtempSync(join(tmpdir(), "muster-faults-"));
  readonly #level = new MemoryLevel({ valueEncoding: "json" });
  readonly #setting: Setting;
  readonly #network: Interceptor;
  #performing = 0;
  readonly faults: Faults;
  readonly history: History;
  readonly truth: Attempt[] = [];
  readonly heads = new Map<string, Head>();
  readonly fleet = new Fleet((id) => this.head(id));
  /** By service: when its outage ends. */
  readonly away = new Map<string, number>();
  /** Absent between a kill and the restart. */
  stack?: Stack;

  constructor(seed: number, setting: Setting = {}) {
    this.#restore = fakeTimeAndChance(seed);
    this.#setting = setting;
    this.faults = new Faults(seed);
    this.history = new History(this.faults);
    this.#network = faultyNetwork(this.faults, this.away, () => this.#killStack());
    this.#startStack();
  }

  head(name: string): Head {
    if (this.heads.has(name)) return this.heads.get(name);
    const head = new Head(name, this.faults, this.truth);
    for (const node of name.startsWith("i-") ? [] : ["n1", "n2"])
      head.slurm.nodes.set(new Machine(node, head.disk), this.#setting.slots ?? 3);
    this.heads.set(name, head);
    return head;
  }

  /** As the CLI does, it asks again until it has an answer. */
  async post(url: string, body = {}, headers = {}) {
    for (; ; await sleep(2 * second)) {
      const request = this.stack?.request({ method: "POST", url, headers, body: JSON.stringify(body) });
      const reply = await Promise.race([request, sleep(31 * second)]);
      if (reply?.status < 300) return JSON.parse(reply.body);
      if (reply?.status < 500 && !reply.body.includes("no instance")) throw new Error(`${url}: ${reply.body}`);
    }
  }

  submit = async (workflow, key = "key") => (await this.post("/runs", { workflow }, { "idempotency-key": key })).id;

  until = (isDone: () => boolean, limitMillis: number) => advanceUntil(isDone, limitMillis, () => this.#performing > 0);

  dispose() {
    this.stack?.kill();
    this.#restore();
    rmSync(this.#home, { recursive: true });
  }

  #startStack() {
    this.stack = createStack(this.#setting.application ?? application, {
      home: this.#home,
      level: this.#level,
      nodes: this.fleet.attach,
      courier: (event, deliver) => {
        this.#setting.onEvent?.(event);
        faultyCourier(this.faults)(event, deliver);
      },
      runner: faultyAgent(this.faults, this.#run),
      intercept: (call, perform) => {
        const { stack } = this;
        const watched = () => (stack === this.stack ? this.#perform(call, perform) : new Promise(() => {}));
        return call.caller === "stack" ? watched() : this.#network(call, watched);
      },
    });
    this.bucket = this.stack.bucket;
    if (!this.head(thisMachine).machine.up) this.stack.instances.delete(thisMachine);
  }

  #killStack() {
    this.stack.kill();
    this.stack = undefined;
    sleep(this.faults.dice.scale(100, 60 * second)).then(() => this.#startStack());
  }

  #perform: Interceptor = async (call, perform) => {
    this.#setting.onCall?.(call);
    this.#performing++;
    const reply = await perform().finally(() => this.#performing--);
    this.history.note(call, reply);
    return reply;
  };

  #run: Runner = async ({ script, cwd, signal, hangUp }) => {
    const head = this.head(cwd === "/" ? thisMachine : cwd);
    const instance = { head, hop: (destination: string) => this.head(destination), bucket: this.bucket };
    const wake = () => this.heads.forEach(({ disk }) => void disk.changed());
    const result = { exitCode: 1, stdout: "", stderr: "" };
    const agent = head.machine.spawn(async (process) => {
      result.stdout = await runCommand(process, instance, script, () => hangUp.aborted, wake);
      result.exitCode = 0;
    });
    signal.addEventListener("abort", () => agent.kill());
    hangUp.addEventListener("abort", wake);
    await agent.ended.promise;
    hangUp.removeEventListener("abort", wake);
    return result;
  };
}
