export interface Size {
  cpus: number;
  memoryMiB: number;
  gpus: number;
}

/** A share of one node. */
export interface Slot {
  node: string;
  cpus: number;
  memoryMiB: number;
  gpuIds: number[];
}

/** What one task needs, all at once or not at all. */
export interface Demand {
  members: Size[];
  /** Each member needs a node of its own. */
  apart: boolean;
}

export function fits(size: Size, room: Size): boolean {
  return size.cpus <= room.cpus && size.memoryMiB <= room.memoryMiB && size.gpus <= room.gpus;
}

/**
 * Places demands on nodes, first fit, so that the last nodes stay idle and can be given back. It keeps nothing between
 * waves: what is free follows from the slots that are held, so a slot can neither leak nor be released twice.
 */
export class Allocator {
  readonly #sizes: Record<string, Size>;
  readonly #free = new Map<string, Slot>();

  constructor(sizes: Record<string, Size>, held: Slot[] = []) {
    this.#sizes = sizes;
    for (const [node, { cpus, memoryMiB, gpus }] of Object.entries(sizes)) {
      this.#free.set(node, { node, cpus, memoryMiB, gpuIds: [...Array(gpus).keys()] });
    }
    for (const slot of held) this.#take(slot);
  }

  /** One slot for each member, in their order; or nothing, and then nothing is taken. */
  place({ members, apart }: Demand, usable: (node: string) => boolean = () => true): Slot[] | undefined {
    const slots: Slot[] = [];
    const used = new Set<string>();
    const largestFirst = [...members.entries()].sort(
      ([, a], [, b]) => b.gpus - a.gpus || b.cpus - a.cpus || b.memoryMiB - a.memoryMiB,
    );
    for (const [index, size] of largestFirst) {
      const slot = this.#find(size, (node) => usable(node) && !(apart && used.has(node)));
      if (!slot) {
        for (const taken of Object.values(slots)) this.#give(taken);
        return undefined;
      }
      this.#take(slot);
      used.add(slot.node);
      slots[index] = slot;
    }
    return slots;
  }

  /** Places up to `most` copies of a demand. */
  placeMany(demand: Demand, most: number, usable?: (node: string) => boolean): Slot[][] {
    const placed: Slot[][] = [];
    while (placed.length < most) {
      const slots = this.place(demand, usable);
      if (!slots) break;
      placed.push(slots);
    }
    return placed;
  }

  /** Keeps later demands off the room that this one waits for, so that small tasks cannot starve a large one. */
  reserve(demand: Demand): void {
    for (const slot of new Allocator(this.#sizes).place(demand) ?? []) this.#take(slot);
  }

  #find(size: Size, usable: (node: string) => boolean): Slot | undefined {
    for (const { node, cpus, memoryMiB, gpuIds } of this.#free.values()) {
      if (!fits(size, { cpus, memoryMiB, gpus: gpuIds.length }) || !usable(node)) continue;
      return { node, cpus: size.cpus, memoryMiB: size.memoryMiB, gpuIds: gpuIds.slice(0, size.gpus) };
    }
    return undefined;
  }

  #take(slot: Slot): void {
    const free = this.#free.get(slot.node);
    if (!free) return;
    free.cpus = Math.max(0, free.cpus - slot.cpus);
    free.memoryMiB = Math.max(0, free.memoryMiB - slot.memoryMiB);
    free.gpuIds = free.gpuIds.filter((id) => !slot.gpuIds.includes(id));
  }

  #give(slot: Slot): void {
    const free = this.#free.get(slot.node);
    if (!free) return;
    free.cpus += slot.cpus;
    free.memoryMiB += slot.memoryMiB;
    free.gpuIds = [...free.gpuIds, ...slot.gpuIds].sort((a, b) => a - b);
  }
}
