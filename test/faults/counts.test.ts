import { expect, test } from "vitest";
import { calmRun, hourlyTick } from "./simulation/calm-run.ts";
import { minute } from "./simulation/clock.ts";
import { work } from "./simulation/workflows.ts";

const onSlurm = (job: object) => ({ clusters: { lab: { scheduler: "slurm" } }, jobs: { a: job } });

async function countsOf(label: string, workflow: object, setting: object) {
  const { transitions, commands, tableWrites } = await calmRun(workflow, setting).finish();
  console.log(`${label}: ${transitions} transitions, ${commands} commands, ${tableWrites} table writes`);
  return { transitions, commands, tableWrites };
}

test("a job of 7 days takes at most 3,000 transitions and 400 commands", async () => {
  const counts = await countsOf("7 days", onSlurm({ run: work(7 * 86_400) }), { application: hourlyTick });
  expect(counts.transitions).toBeLessThanOrEqual(3000);
  expect(counts.commands).toBeLessThanOrEqual(400);
});

test("while nothing has stalled, the tick adds no transition, command or write", async () => {
  const { world } = calmRun(onSlurm({ run: work(86_400) }));
  await world.until(() => false, 15 * minute);
  const { tableReads, ...before } = world.stack.counters;
  await world.until(() => false, 30 * minute);
  expect(world.stack.counters).toMatchObject(before);
  expect(world.stack.counters.tableReads).toBeGreaterThan(tableReads + 30);
});

test.each([
  [1, 64],
  [60, 200],
])(
  "10,000 tasks of %i s, %i at a time, take at most 1,000 transitions, 200 commands and 2,000 writes",
  async (seconds, width) => {
    const workflow = onSlurm({ run: work(seconds), sweep: 10_000 });
    const counts = await countsOf(`10,000 tasks of ${seconds} s`, workflow, { slots: width / 2 });
    expect(counts.transitions).toBeLessThanOrEqual(1000);
    expect(counts.commands).toBeLessThanOrEqual(200);
    expect(counts.tableWrites).toBeLessThanOrEqual(2000);
  },
);
