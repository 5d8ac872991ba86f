import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { MemoryLevel } from "memory-level";
import { logger } from "#functions/handler";
import { application } from "#local/application";
import { serve } from "#local/server";
import { createStack, type StackOptions } from "#local/stack";
import { Scratch, until } from "./muster.ts";

logger.setLogLevel("SILENT");

const tickMillis = 3000;

/** Muster in this process, with real local nodes, for tests that stand between it and EC2. */
export class Fleet {
  readonly scratch = new Scratch();
  readonly home = this.scratch.folder;
  /** Every SDK call so far. */
  readonly calls = [];
  stack;
  readonly #options: StackOptions;
  readonly #server = createServer((request, response) => serve(this.stack, this.home, request, response));

  /** `context` is the test's, which ends the stack and its nodes. */
  constructor(context, { intercept = (_call, perform) => perform(), ...options }: Partial<StackOptions> = {}) {
    this.#options = {
      home: this.home,
      level: new MemoryLevel({ valueEncoding: "json" }),
      socketPath: join(this.scratch.root, "socket"),
      intercept: (call, perform) => this.calls.push(call) && intercept(call, perform),
      ...options,
    };
    this.#server.listen(this.#options.socketPath);
    this.restart();
    context.onTestFinished(async () => {
      this.stack.kill();
      this.#server.closeAllConnections();
      await Promise.all([once(this.#server.close(), "close"), this.scratch.dispose()]);
    }, 120_000);
  }

  restart() {
    this.stack?.kill();
    this.stack = createStack(application, this.#options);
  }

  /** A request that a killed stack has swallowed is made again. */
  async api(method, url, body?) {
    const key = randomUUID();
    for (;;) {
      const { stack } = this;
      const headers = { "content-type": "application/json", "idempotency-key": key };
      let reply;
      stack.request({ method, url, headers, body: JSON.stringify(body) }).then((answer) => {
        reply = answer;
      });
      await until(() => reply || stack !== this.stack);
      if (reply?.status >= 400) throw new Error(`${method} ${url}: ${reply.body}`);
      if (reply) return JSON.parse(reply.body);
    }
  }

  start = async (workflow) => (await this.api("POST", "/runs", { workflow })).id;
  cancel = (id) => this.api("POST", `/runs/${id}/cancel`);
  nodes = async () => (await this.api("GET", "/nodes")).nodes;

  /** Gives the run's view once it passes a test. A minute's tick comes every few seconds meanwhile. */
  async follow(id, test = (view) => view.endedAt) {
    const ticker = setInterval(() => this.stack.tick(), tickMillis);
    const look = async () => {
      const view = await this.api("GET", `/runs/${id}`);
      return (view.endedAt || (await test(view))) && view;
    };
    const view = await until(look, 240_000).finally(() => clearInterval(ticker));
    if (!(await test(view))) throw new Error(`The run ended too soon: ${JSON.stringify(view)}`);
    return view;
  }

  run = async (workflow) => this.follow(await this.start(workflow));

  /** All that EC2 has ever launched, by its own records. */
  instances() {
    const folder = join(this.home, "nodes");
    const records = readdirSync(folder).filter((name) => name.endsWith(".json"));
    const all = records.map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
    return all.sort((a, b) => a.launchedAt - b.launchedAt);
  }

  alive = () => this.instances().filter(({ state }) => state !== "terminated");
  inputsOf = (operation) => this.calls.filter((call) => call.operation === operation).map(({ input }) => input);
}
