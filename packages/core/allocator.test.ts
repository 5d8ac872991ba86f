import fc from "fast-check";
import { expect, test } from "vitest";
import { Allocator } from "./allocator.ts";

const size = (most) =>
  fc.record({ cpus: fc.integer({ min: 1, max: most }), memoryMiB: fc.nat(most), gpus: fc.nat(most / 4) });
const nodes = fc.dictionary(fc.constantFrom("a", "b", "c", "d"), size(16), { minKeys: 1 });
const demand = fc.record({ members: fc.array(size(8), { minLength: 1, maxLength: 3 }), apart: fc.boolean() });
const sum = (slots, key) => slots.reduce((total, slot) => total + slot[key], 0);
const small = { members: [{ cpus: 1, memoryMiB: 0, gpus: 0 }], apart: false };

test("over any placings and releases no node is oversubscribed, and a task gets all its slots or none", () => {
  const property = fc.property(nodes, fc.array(fc.oneof(demand, fc.nat()), { maxLength: 40 }), (sizes, steps) => {
    const held = [];
    for (const step of steps) {
      if (typeof step === "number") {
        held.splice(step % (held.length + 1), 1);
        continue;
      }
      const slots = new Allocator(sizes, held.flat()).place(step);
      if (!slots) continue;
      held.push(slots);
      expect(slots.map(({ cpus, memoryMiB, gpuIds }) => ({ cpus, memoryMiB, gpus: gpuIds.length }))).toEqual(
        step.members,
      );
      if (step.apart) expect(new Set(slots.map(({ node }) => node)).size).toBe(slots.length);
      for (const [name, node] of Object.entries(sizes)) {
        const here = held.flat().filter((slot) => slot.node === name);
        const gpuIds = here.flatMap((slot) => slot.gpuIds);
        expect(sum(here, "cpus") <= node.cpus && sum(here, "memoryMiB") <= node.memoryMiB).toBe(true);
        expect(new Set(gpuIds.filter((id) => id < node.gpus)).size).toBe(gpuIds.length);
      }
    }
  });
  fc.assert(property, { seed: 1 });
});

test("a demand that is refused takes nothing", () => {
  const property = fc.property(nodes, demand, (sizes, first) => {
    const allocator = new Allocator(sizes);
    const taken = sum(allocator.place(first) ?? [], "cpus");
    expect(allocator.placeMany(small, 100)).toHaveLength(sum(Object.values(sizes), "cpus") - taken);
  });
  fc.assert(property, { seed: 2 });
});

test("room that a large task waits for is kept from later small ones, and the rest is not", () => {
  const node = { cpus: 4, memoryMiB: 0, gpus: 0 };
  const allocator = new Allocator({ a: node, b: node }, [
    { node: "a", cpus: 1, memoryMiB: 0, gpuIds: [] },
    { node: "b", cpus: 1, memoryMiB: 0, gpuIds: [] },
  ]);
  const large = { members: [node], apart: true };
  expect(allocator.place(large)).toBeUndefined();
  allocator.reserve(large);
  expect(allocator.placeMany(small, 10).map(([slot]) => slot.node)).toEqual(["b", "b", "b"]);
});
