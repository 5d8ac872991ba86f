import type { Faults } from "../simulation/faults.ts";
import { Ledger } from "./ledger.ts";
import { Disk, Machine } from "./machine.ts";
import { Slurm } from "./slurm.ts";
import type { Attempt } from "./work.ts";

/** Where a cluster's commands run, with the file system and the scheduler behind it. */
export class Head {
  readonly disk = new Disk();
  readonly slurm = new Slurm();
  readonly ledgers = new Map<string, Ledger>();
  /** Of a provisioned cluster: the table of nodes that it was last given, and the instances that have joined. */
  table = { version: 0, rows: [] as string[][] };
  readonly joined = new Set<string>();
  readonly machine: Machine;
  readonly faults: Faults;
  readonly truth: Attempt[];

  constructor(name: string, faults: Faults, truth: Attempt[]) {
    this.machine = new Machine(name, this.disk);
    this.faults = faults;
    this.truth = truth;
  }

  open(path: string): Ledger {
    if (!this.ledgers.has(path)) this.ledgers.set(path, new Ledger(this.disk));
    this.disk.changed();
    return this.ledgers.get(path);
  }
}
