import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { vi } from "vitest";

export const [second, minute, hour, day] = [1000, 60_000, 3_600_000, 86_400_000];

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Draws that follow from a seed alone. */
export class Dice {
  #seed: string;
  #block = Buffer.alloc(0);
  #blocks = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  bytes = (count: number) => {
    if (this.#block.length < count) {
      const hash = crypto.createHash("shake256", { outputLength: 4096 + count });
      this.#block = hash.update(`${this.#seed} ${this.#blocks++}`).digest();
    }
    const drawn = this.#block.subarray(0, count);
    this.#block = this.#block.subarray(count);
    return drawn;
  };

  fraction = () => this.bytes(4).readUInt32BE() / 2 ** 32;
  chance = (probability: number) => this.fraction() < probability;
  between = (least: number, most: number) => least + Math.floor(this.fraction() * (most - least + 1));
  pick = <Item>(items: Item[]) => items[this.between(0, items.length - 1)];
  /** As often between 1 and 10 as between 10 and 100. */
  scale = (least: number, most: number) => Math.round(least * (most / least) ** this.fraction());
}

/** Replaces time and chance for the whole process. Gives the way to put them back. */
export function fakeTimeAndChance(seed: number): () => void {
  const dice = new Dice(`ambient ${seed}`);
  const randomUUID = () =>
    dice
      .bytes(16)
      .toString("hex")
      .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  const swaps = [
    [Math, "random", dice.fraction],
    [crypto, "randomBytes", dice.bytes],
    [crypto, "randomUUID", randomUUID],
    [timers, "setTimeout", sleep],
  ];
  const originals = swaps.map(([owner, name]) => [owner, name, owner[name]]);
  const install = (list) => {
    for (const [owner, name, value] of list) owner[name] = value;
    syncBuiltinESMExports();
  };
  install(swaps);
  vi.useFakeTimers({
    now: 1_800_000_000_000,
    toFake: ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval"],
  });
  return () => {
    vi.clearAllTimers();
    vi.useRealTimers();
    install(originals);
  };
}

/** Fires timers in order until `isDone`, and gives whether that came in time. The clock stands still while `isBusy`. */
export async function advanceUntil(
  isDone: () => boolean,
  limitMillis: number,
  isBusy: () => boolean,
): Promise<boolean> {
  for (const end = Date.now() + limitMillis; ; vi.advanceTimersToNextTimer()) {
    do await new Promise(setImmediate);
    while (isBusy());
    if (isDone()) return true;
    if (Date.now() >= end) return false;
  }
}
