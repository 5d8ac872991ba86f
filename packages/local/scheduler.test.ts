import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Stage } from "#services/stage";
import { removeTimer, setTimer } from "#services/timers";
import { clientConfig } from "./clients.ts";
import { createScheduler } from "./scheduler.ts";
import { settings } from "./settings.ts";

const minute = 60_000;
const schedule = { name: "daily", id: "1", cron: "30 6 * * MON-FRI", timeZone: "Asia/Tokyo" };
let folder;
let turns;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "muster-timers-"));
  turns = [];
  vi.useFakeTimers({ now: new Date("2027-01-07T12:00:20Z"), toFake: ["Date", "setTimeout", "clearTimeout"] });
});

afterEach(() => {
  vi.useRealTimers();
  rmSync(folder, { recursive: true });
});

function start() {
  const life = new AbortController();
  const scheduler = createScheduler(folder, (_name, { time }) => turns.push(time), life.signal);
  const network = { standIns: { scheduler: scheduler.standIn }, intercept: (_call, perform) => perform() };
  scheduler.ring();
  return {
    ...scheduler,
    stage: new Stage(settings, clientConfig(network, "test", life.signal)),
    kill: () => life.abort(),
  };
}

test("a timer rings at each of its turns, in its own zone, until it is removed", async () => {
  const { stage, hasTimers } = start();
  await setTimer(stage, schedule);
  await setTimer(stage, schedule);
  vi.advanceTimersByTime(4 * 24 * 60 * minute);
  expect(turns).toEqual(["2027-01-07T21:30:00Z", "2027-01-10T21:30:00Z"]);

  await removeTimer(stage, schedule);
  await removeTimer(stage, schedule);
  vi.advanceTimersByTime(24 * 60 * minute);
  expect([turns.length, hasTimers(), start().hasTimers()]).toEqual([2, false, false]);
});

test.each([
  ["2027-01-07T22:29:00Z", ["2027-01-07T21:30:00Z"]],
  ["2027-01-07T22:31:00Z", []],
])("a stack that starts again at %s makes up only a turn of the last hour", async (now, expected) => {
  const first = start();
  await setTimer(first.stage, schedule);
  first.kill();
  vi.advanceTimersByTime(Date.parse(now) - Date.now());
  start();
  expect(turns).toEqual(expected);
});
