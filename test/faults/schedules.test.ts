import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { faultKinds } from "./simulation/faults.ts";
import { runSchedule } from "./simulation/schedule.ts";

/** `MUSTER_SEEDS` is a list such as `17` or `1-5000,7001`. With `MUSTER_TRACE`, that file gets the last one's events. */
const seeds = (process.env.MUSTER_SEEDS ?? "1-200").split(",").flatMap((range) => {
  const [first, last = first] = range.split("-").map(Number);
  return Array.from({ length: last - first + 1 }, (_, n) => first + n);
});

const everStruck = new Set();

test.each(seeds)("the invariants hold under schedule %i", async (seed) => {
  const { violations, struck, trace } = await runSchedule(seed);
  for (const kind of struck) everStruck.add(kind);
  if (process.env.MUSTER_TRACE) writeFileSync(process.env.MUSTER_TRACE, trace.join("\n"));
  expect(violations, `Replay it with: MUSTER_SEEDS=${seed} npx vitest run schedules.test`).toEqual([]);
});

if (seeds.length >= 200) {
  test.each(faultKinds)("the invariants have been checked after this fault: %s", async (kind) => {
    // One that needs a rare workflow may have had no chance above.
    for (let seed = 1; !everStruck.has(kind) && seed <= 300; seed++) {
      const { violations, struck } = await runSchedule(seed, { only: kind });
      expect(violations).toEqual([]);
      if (struck.has(kind)) everStruck.add(kind);
    }
    expect(everStruck).toContain(kind);
  });
}
