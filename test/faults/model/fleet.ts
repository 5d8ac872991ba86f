import type { Host, LocalNode } from "#local/ec2/nodes";
import { sleep } from "../simulation/clock.ts";
import type { Head } from "./head.ts";
import { Machine } from "./machine.ts";
import { variable } from "./shell.ts";
import { runPilot } from "./work.ts";

export type Node = LocalNode & { machine: Machine; head: Head; isHead: boolean; online?: boolean };

/** The machines behind EC2, in place of `LocalNodes`. They outlive a stack. */
export class Fleet {
  readonly all = new Map<string, Node>();
  readonly #headOf: (id: string) => Head;
  #host: Host;

  constructor(headOf: (id: string) => Head) {
    this.#headOf = headOf;
  }

  attach = (host: Host) => {
    this.#host = host;
    for (const node of this.live()) if (node.online) this.#connect(node);
    return this;
  };

  live = () => [...this.all.values()].filter(({ state }) => state === "running");
  notice() {}
  console = () => Buffer.from("boot log");

  start(order, userData: Buffer): Node {
    const id = `i-${String(this.all.size + 1).padStart(17, "0")}`;
    const headId = variable(userData.toString(), "head_id");
    const head = this.#headOf(headId || id);
    const machine = headId ? new Machine(id, head.disk) : head.machine;
    const node = { ...order, id, state: "running", launchedAt: Date.now(), machine, head, isHead: !headId };
    this.all.set(id, node);
    if (!head.faults.strikes("node never boots")) this.#boot(node, variable(userData.toString(), "scheduler"));
    sleep(Date.parse(order.tags["muster:deadline"]) - Date.now()).then(() => this.end([node]));
    return node;
  }

  async end(nodes: Node[]) {
    for (const node of nodes.filter(({ state }) => state === "running")) {
      this.#change(node, "shutting-down");
      this.#host.instances.delete(node.id);
      node.machine.powerOff();
      sleep(5000).then(() => this.#change(node, "terminated"));
    }
  }

  /** fleet/node.sh */
  async #boot(node: Node, scheduler: string) {
    const { id, head, machine } = node;
    const row = () => head.table.rows.find(([instance]) => instance === id);
    await sleep(head.faults.dice.between(2000, 12_000));
    if (node.state === "running") this.#connect(node);
    machine.spawn(async (process) => {
      await process.until(row);
      const [, name, , , , cpus] = row();
      head.joined.add(id);
      head.disk.changed();
      if (scheduler === "slurm") {
        head.slurm.nodes.set(machine, Number(cpus));
        return sleep(1000).then(() => head.slurm.schedule());
      }
      await process.until(() => head.ledgers.size > 0);
      await runPilot(process, [...head.ledgers.values()][0], name, 0, head.truth);
    });
  }

  #connect(node: Node) {
    node.online = true;
    this.#host.instances.set(node.id, { id: node.id, cwd: node.id, env: {}, tags: node.tags });
  }

  #change(node: Node, state: Node["state"]) {
    node.state = state;
    const detail = { "instance-id": node.id, state };
    this.#host.emit({ source: "aws.ec2", "detail-type": "EC2 Instance State-change Notification", detail });
  }
}
