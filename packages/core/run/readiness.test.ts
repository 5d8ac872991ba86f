import { expect, test } from "vitest";
import { taskViews } from "#core/run/view";
import { PaperRun } from "#test/support/paper-run";

const nodes = { n0: { cpus: 2, memoryMiB: 8, gpus: 0, state: "ready", host: "h", startedAt: 0 } };

test("a task is ready when its needs or its partner have ended, however early it was handed to a node", () => {
  const jobs = { a: { sweep: 2, run: "x" }, b: { each: "a", run: "x" }, c: { needs: ["a"], run: "x" } };
  const run = new PaperRun({ jobs }, { nodes });
  const start = run.now;
  const seconds = ({ readyAt }) => readyAt && (Date.parse(readyAt) - start) / 1000;
  const ready = () => taskViews(run.snapshot, 0, 5).map(seconds);
  expect(ready()).toEqual([0, 0, undefined, undefined, undefined]);

  for (const task of [1, 0]) {
    run.now += 10_000;
    run.report(run.endRecords(task));
  }
  expect(ready()).toEqual([0, 0, 20, 10, 20]);
  expect(Object.values(run.view().jobs).map(seconds)).toEqual([0, 10, 20]);
});

test("a task that is skipped was never ready", () => {
  const run = new PaperRun({ jobs: { a: { run: "x" }, b: { needs: ["a"], run: "x" } } }, { nodes });
  run.report([...run.endRecords(0, "exit"), { kind: "done", batch: 1, crashed: false }]);
  expect(run.view().jobs.b).toMatchObject({ state: "skipped", readyAt: undefined });
});

test("a sweep that a resume redoes in part has the times of that part", () => {
  const run = new PaperRun({ jobs: { a: { sweep: 2, run: "x" } } }, { nodes });
  run.report(run.endRecords(0));
  run.now += 3_600_000;
  run.snapshot.run.resumed = { at: run.now, key: "key" };
  run.report(run.endRecords(1));
  const resumedAt = new Date(run.now).toISOString();
  expect(run.view().jobs.a).toMatchObject({ readyAt: resumedAt, startedAt: resumedAt });
});
