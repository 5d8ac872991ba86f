import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { BusEvent } from "../bus.ts";
import type { Instance } from "../ssm/agent.ts";
import powerScript from "./power.sh";

export interface Host {
  folder: string;
  /** The instances whose agent is online. */
  instances: Map<string, Instance>;
  emit(event: BusEvent): void;
  /** The program that is given a node's user data. Default: bash. */
  launcher?: string[];
  signal: AbortSignal;
}

/** What a launch fixes. `request` is a digest of all its parameters. */
interface Order {
  token: string;
  request: string;
  launchIndex: number;
  type: string;
  subnet: string;
  spot: boolean;
  group?: string;
  tags: Record<string, string>;
}

export interface LocalNode extends Order {
  id: string;
  state: "running" | "shutting-down" | "terminated";
  launchedAt: number;
  endedAt?: number;
  pid?: number;
}

const rememberedMillis = 3_600_000;

/** The machines behind the local EC2. They outlive the stack, which finds them again by their records on disk. */
export class LocalNodes {
  readonly all = new Map<string, LocalNode>();
  readonly #host: Host;
  readonly #children = new Set<LocalNode>();
  readonly #ending = new Set<LocalNode>();

  constructor(host: Host) {
    this.#host = host;
    fs.mkdirSync(host.folder, { recursive: true, mode: 0o700 });
    for (const file of fs.readdirSync(host.folder).filter((name) => name.endsWith(".json"))) {
      const node: LocalNode = JSON.parse(fs.readFileSync(this.#path(file), "utf8"));
      if (Date.now() - (node.endedAt ?? Date.now()) < rememberedMillis) this.#adopt(node);
      else for (const name of [`${node.id}.log`, file]) fs.rmSync(this.#path(name), { force: true });
    }
    const timer = setInterval(() => this.notice(), 1000).unref();
    host.signal.addEventListener("abort", () => clearInterval(timer));
  }

  start(order: Order, userData: Buffer): LocalNode {
    const id = `i-${randomBytes(9).toString("hex").slice(1)}`;
    const node: LocalNode = { ...order, id, state: "running", launchedAt: Date.now() };
    const cwd = this.#path(id);
    this.#save(node);
    fs.mkdirSync(cwd);
    fs.writeFileSync(join(cwd, "user-data"), userData);
    const log = fs.openSync(this.#path(`${id}.log`), "a");
    const child = spawn("bash", [this.#script(), "on", ...(this.#host.launcher ?? ["bash"])], {
      cwd,
      env: { PATH: process.env.PATH, HOME: cwd, MUSTER_NODE_DIR: cwd },
      detached: true,
      stdio: ["ignore", log, log],
    });
    fs.closeSync(log);
    const ended = () => this.#children.delete(node) && this.notice();
    child.on("error", ended).on("exit", ended).unref();
    this.#children.add(node);
    this.#save(Object.assign(node, { pid: child.pid }));
    this.#adopt(node);
    return node;
  }

  /** Should it fail, the nodes stay `shutting-down` and the next `notice` tries again. */
  async end(nodes: LocalNode[]): Promise<void> {
    const due = nodes.filter((node) => node.state !== "terminated" && !this.#ending.has(node));
    if (due.length === 0 || this.#host.signal.aborted) return;
    for (const node of due) {
      this.#ending.add(node);
      this.#host.instances.delete(node.id);
      if (node.state === "running") this.#change(node, { state: "shutting-down" });
    }
    const off = promisify(execFile)("bash", [this.#script(), "off", ...due.map(({ id }) => id)]);
    const [{ status }] = await Promise.allSettled([off]);
    for (const node of due) {
      this.#ending.delete(node);
      if (status === "fulfilled") this.#change(node, { state: "terminated", endedAt: Date.now() });
    }
  }

  /** Finishes off the nodes that have ended by themselves, or with this machine. */
  notice(): void {
    void this.end([...this.all.values()].filter((node) => node.state !== "running" || !this.#isOn(node)));
  }

  console(id: string): Buffer {
    const path = this.#path(`${id}.log`);
    return fs.existsSync(path) ? fs.readFileSync(path) : Buffer.alloc(0);
  }

  #isOn(node: LocalNode): boolean {
    if (this.#children.has(node)) return true;
    try {
      return fs.readFileSync(`/proc/${node.pid}/environ`, "utf8").includes(`MUSTER_NODE_DIR=${this.#path(node.id)}\0`);
    } catch {
      return false;
    }
  }

  #adopt(node: LocalNode): void {
    const { id, state, tags } = node;
    const cwd = this.#path(id);
    this.all.set(id, node);
    if (state === "running") this.#host.instances.set(id, { id, cwd, env: { MUSTER_NODE_DIR: cwd }, tags });
  }

  #change(node: LocalNode, change: Pick<LocalNode, "state" | "endedAt">): void {
    if (this.#host.signal.aborted) return;
    this.#save(Object.assign(node, change));
    const detail = { "instance-id": node.id, state: node.state };
    this.#host.emit({ source: "aws.ec2", "detail-type": "EC2 Instance State-change Notification", detail });
  }

  #save(node: LocalNode): void {
    this.#replace(`${node.id}.json`, JSON.stringify(node));
  }

  #script(): string {
    return this.#replace("power.sh", powerScript);
  }

  #replace(name: string, text: string): string {
    fs.writeFileSync(this.#path(`${name}.new`), text);
    fs.renameSync(this.#path(`${name}.new`), this.#path(name));
    return this.#path(name);
  }

  #path(name: string): string {
    return join(this.#host.folder, name);
  }
}
