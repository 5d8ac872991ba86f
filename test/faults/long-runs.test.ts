import { expect, test } from "vitest";
import { calmRun, hourlyTick } from "./simulation/calm-run.ts";
import { day } from "./simulation/clock.ts";
import { work } from "./simulation/workflows.ts";

/** The stack fails an execution at 25,000 events or 256 KiB, as AWS does, and the tick would hide that by restarting it. */
function watchedRun(workflow: object) {
  const failures: object[] = [];
  const onEvent = ({ source, detail }) => {
    if (source === "aws.states" && !["RUNNING", "SUCCEEDED"].includes(detail.status)) failures.push(detail);
  };
  return { failures, ...calmRun(workflow, { application: hourlyTick, onEvent }) };
}

test("a job of 30 days ends in the execution that began it", async () => {
  const clusters = { lab: { scheduler: "slurm", monitor: { period: "5m" } } };
  const { finish, failures } = watchedRun({ clusters, jobs: { a: { run: work(30 * 86_400) } } });
  const { run } = await finish();
  expect(run.endedAt - run.createdAt).toBeGreaterThan(30 * day);
  expect({ failures, epoch: run.epoch }).toEqual({ failures: [], epoch: 1 });
});

test("a run of 5,000 waves is handed from one execution to the next before a history is full", async () => {
  // Each attempt is a wave, since it is decided only once the one before has been recorded.
  const job = (n: number) => [`j${n}`, { run: work(0, 999), retry: 1000, needs: n > 0 ? [`j${n - 1}`] : [] }];
  const { finish, failures, world } = watchedRun({ jobs: Object.fromEntries([0, 1, 2, 3, 4].map(job)) });
  const { run } = await finish();
  expect(world.truth).toHaveLength(5000);
  expect(run.wave).toBeGreaterThanOrEqual(5000);
  expect(run.epoch).toBeGreaterThan(3);
  expect(failures).toEqual([]);
});
