import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { schedulerOf } from "./adapters.ts";

const seeded = { seed: 4101, numRuns: 300 };

describe.each([
  { scheduler: "slurm", rows: ["a|7_[0-3%2]|PENDING|Priority", "b|8_2|FAILED|3:0", "c|9_[N/A]|RUNNING|None"] },
  { scheduler: "pbs", rows: ["a|7[3].head|Q||Not Running", "b|8.head|F|-29|", "c|9.head|R||"] },
  { scheduler: "torque", rows: ["a-3|7[3].head|H||", "b|8.head|C|271|", "c|9.head|R||"] },
  {
    scheduler: "slurm",
    prometheus: "http://prometheus",
    rows: ["a|7_1|5|prometheus", "b|8|10|prometheus", "c|9|2|prometheus"],
  },
])("replies of $scheduler $prometheus", ({ rows, ...cluster }) => {
  const scheduler = schedulerOf(cluster);
  const noise = fc.oneof(fc.string({ unit: "binary" }), fc.stringMatching(/^[\d|[\]_%:,.+-]{0,12}$/));
  const damaged = fc
    .tuple(fc.constantFrom(...rows), fc.nat(30), fc.nat(5), noise)
    .map(([row, start, length, text]) => `bad${row.slice(0, start)}${text}${row.slice(start + length)}`);

  test("one bad row never affects another", () => {
    const good = scheduler.readQuery(rows.join("\n"));
    expect(good).toHaveLength(rows.length);
    const property = fc.property(damaged, fc.nat(rows.length), (bad, place) => {
      const read = scheduler.readQuery(rows.toSpliced(place, 0, bad).join("\n"));
      expect(read.filter((row) => !row.name.startsWith("bad"))).toEqual(good);
      expect(read.flatMap((row) => row.positions).every(Number.isSafeInteger)).toBe(true);
    });
    fc.assert(property, seeded);
  });

  test("an accepted id is a whole line of the reply, and a limit is a whole number", () => {
    const property = fc.property(fc.array(fc.oneof(noise, fc.constant("4101"))), (lines) => {
      const stdout = lines.join("\n");
      const { id } = scheduler.readSubmit({ exitCode: 0, stdout, stderr: "" });
      expect([undefined, ...stdout.split("\n").map((line) => line.trim())]).toContain(id);
      expect(Number.isInteger(scheduler.readLimits(stdout))).toBe(true);
    });
    fc.assert(property, seeded);
  });

  test("a submit that failed is never taken as accepted, and always has a message", () => {
    const property = fc.property(fc.integer({ min: 1, max: 255 }), noise, noise, (exitCode, stdout, stderr) => {
      const { outcome, message } = scheduler.readSubmit({ exitCode, stdout, stderr });
      expect(outcome).not.toBe("accepted");
      expect(message).not.toBe("");
    });
    fc.assert(property, seeded);
  });
});
