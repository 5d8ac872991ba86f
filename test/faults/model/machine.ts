import { sleep } from "../simulation/clock.ts";

const never = () => new Promise<never>(() => {});

/** A script at work. One that has been killed never wakes again. */
export class Process {
  alive = true;
  /** It has been sent SIGTERM. */
  interrupted = false;
  readonly ended = Promise.withResolvers<void>();
  readonly machine: Machine;
  readonly boot: number;

  constructor(machine: Machine) {
    this.machine = machine;
    this.boot = machine.boots;
  }

  async sleep(ms: number) {
    await sleep(ms);
    if (!this.alive) await never();
  }

  /** Stands for a loop that looks at the file system until `test` holds, for at most `ms`. */
  async until(test: () => unknown, ms = Infinity) {
    const { waiters } = this.machine.disk;
    const woken = Promise.withResolvers<void>();
    const look = () => (!this.alive || test()) && woken.resolve();
    const timer = setTimeout(woken.resolve, Math.min(ms, 2 ** 31 - 1));
    waiters.add(look);
    look();
    await woken.promise;
    waiters.delete(look);
    clearTimeout(timer);
    if (!this.alive) await never();
  }

  kill() {
    this.alive = false;
    this.machine.processes.delete(this);
    this.ended.resolve();
    this.machine.disk.changed();
  }
}

/** The file system that a cluster's machines share. */
export class Disk {
  /** Outputs, by path, with when each appeared. */
  readonly files = new Map<string, number>();
  /** The paths of those that have reached the stack's bucket. */
  readonly saved = new Set<string>();
  readonly waiters = new Set<() => void>();

  changed() {
    for (const look of this.waiters) look();
  }
}

export class Machine {
  up = true;
  boots = 0;
  readonly processes = new Set<Process>();
  readonly name: string;
  readonly disk: Disk;

  constructor(name: string, disk: Disk) {
    this.name = name;
    this.disk = disk;
  }

  /** A child dies with its `parent`, as those of a scheduler's job do. */
  spawn(script: (process: Process) => Promise<unknown>, parent?: Process): Process {
    const process = new Process(this);
    parent?.ended.promise.then(() => process.kill());
    this.processes.add(process);
    if (this.up) script(process).then(() => process.kill());
    else process.kill();
    return process;
  }

  powerOff() {
    this.up = false;
    this.boots++;
    for (const process of this.processes) process.kill();
  }
}
