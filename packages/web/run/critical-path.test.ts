import { expect, test } from "vitest";
import { criticalPath } from "./critical-path.ts";

const time = (seconds) => (seconds === undefined ? undefined : new Date(seconds * 1000).toISOString());
const job = ([queued, started, ended], links = {}) => ({
  needs: [],
  ...links,
  readyAt: time(queued),
  startedAt: time(started),
  endedAt: time(ended),
});

function pathOf(jobs, now = 100, start = 0) {
  const path = criticalPath(jobs, { from: start * 1000, to: now * 1000 });
  return { jobs: [...path.jobs], running: path.runningMillis / 1000, waiting: path.waitingMillis / 1000 };
}

test("the path goes through the need that ended last, even if another ran longer", () => {
  const jobs = { long: job([0, 0, 20]), late: job([0, 25, 30]), join: job([31, 32, 40], { needs: ["long", "late"] }) };
  expect(pathOf(jobs)).toEqual({ jobs: ["late", "join"], running: 13, waiting: 27 });
});

test("time in which an each job ran beside its partner counts once", () => {
  const jobs = { solve: job([0, 10, 50]), plot: job([20, 20, 55], { each: "solve" }) };
  expect(pathOf(jobs)).toEqual({ jobs: ["solve", "plot"], running: 45, waiting: 10 });
});

test("a job that is still queued ends the path, and one that never was is not on it", () => {
  const jobs = { a: job([0, 0, 10]), b: job([10], { needs: ["a"] }), c: job([], { needs: ["b"] }) };
  expect(pathOf(jobs, 60)).toEqual({ jobs: ["a", "b"], running: 10, waiting: 50 });
});

test("what a resume kept is not on the path, and neither is the pause", () => {
  const jobs = { kept: job([0, 0, 10]), redone: job([50, 52, 60], { needs: ["kept"] }) };
  expect(pathOf(jobs, 60, 50)).toEqual({ jobs: ["redone"], running: 8, waiting: 2 });
});

test("a run in which nothing was queued has no path", () => {
  expect(pathOf({ a: job([]) })).toEqual({ jobs: [], running: 0, waiting: 0 });
});
