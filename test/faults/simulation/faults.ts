import { Dice } from "./clock.ts";

/** How often each strikes, at most, where it has the chance. After these alone, a run must end as it would without. */
const harmless = {
  "event dropped": 0.5,
  "event repeated": 0.5,
  "event delayed": 0.5,
  "call throttled": 0.2,
  "call fails before its effect": 0.15,
  "call fails after its effect": 0.15,
  "call is slow": 0.05,
  "call lands after its caller gave up": 0.03,
  "function dies": 0.015,
  "stale read": 0.7,
  "stack killed at a write": 0.04,
  "command runs twice": 0.4,
  "command starts late": 0.3,
  "command times out after it ran": 0.2,
  "command output cut": 0.2,
  "command hidden at first": 0.4,
  "submit times out": 0.5,
  "submit limit": 0.4,
  "job started twice": 0.6,
  "scheduler away": 0.6,
  "chore's execution stopped": 0.6,
};

/** These may cost attempts, or the run. */
const harmful = {
  "service away": 0.6,
  "launch replies lost": 0.5,
  "destination refuses": 0.9,
  "no capacity": 0.4,
  "node never boots": 0.15,
  "head restarts": 0.6,
  "instance dies": 0.6,
  "spot instance taken back": 0.6,
  "compute node fails": 0.6,
  "job preempted": 0.6,
  "job vanishes": 0.6,
  "worker killed": 0.6,
  cancel: 0.3,
  "run's execution stopped": 0.3,
};

/** These need a certain kind of cluster or job, so they are drawn more often. */
const particular = /submit|job|node|instance|launch|capacity|destination|worker/;

export type Fault = keyof typeof harmless | keyof typeof harmful;
export const faultKinds = Object.keys({ ...harmless, ...harmful }) as Fault[];

/** Which faults a schedule has. Each has only some, since with all at once no run would get far. */
export class Faults {
  readonly dice: Dice;
  readonly rates = new Map<Fault, number>();
  readonly struck = new Set<Fault>();
  readonly trace: string[] = [];
  /** No fault begins after this. */
  calmAt = Infinity;
  readonly #began = Date.now();

  constructor(seed: number) {
    this.dice = new Dice(`faults ${seed}`);
  }

  draw(only?: Fault) {
    const share = this.dice.pick([0.15, 0.3, 0.5]);
    if (only) this.rates.set(only, 0.5);
    for (const [kind, rate] of Object.entries(this.dice.chance(0.4) ? harmless : { ...harmless, ...harmful })) {
      if (!only && this.dice.chance(particular.test(kind) ? 0.6 : share))
        this.rates.set(kind, rate * (0.3 + 0.7 * this.dice.fraction()));
    }
    this.calmAt = Date.now() + this.dice.scale(30_000, 300_000);
  }

  strikes(kind: Fault, where = ""): boolean {
    if (!this.rates.has(kind) || Date.now() > this.calmAt || !this.dice.chance(this.rates.get(kind))) return false;
    this.struck.add(kind);
    this.log(`FAULT ${kind} ${where}`);
    return true;
  }

  wereHarmless = () => [...this.struck].every((kind) => kind in harmless);

  log(line: string) {
    this.trace.push(`${((Date.now() - this.#began) / 1000).toFixed(3).padStart(10)} ${line}`);
  }
}
