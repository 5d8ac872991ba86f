import { expect, test } from "vitest";
import { firstTurn, inputsAt, nextTurn, schedulerExpression } from "./cron.ts";

test.each([
  ["30 6 * * *", "cron(30 6 * * ? *)"],
  ["*/15 9-17 * * 1-5", "cron(0,15,30,45 9-17 ? * MON,TUE,WED,THU,FRI *)"],
  ["0 0 * * 0", "cron(0 0 ? * SUN *)"],
  ["0 0 * * 6,7", "cron(0 0 ? * SUN,SAT *)"],
  ["0 12 1,15 jul *", "cron(0 12 1,15 7 ? *)"],
  [" 5  4 * JAN-MAR wed ", "cron(5 4 ? 1-3 WED *)"],
  ["@monthly", "cron(0 0 1 * ? *)"],
])("crontab's %j is Scheduler's %s", (cron, expression) => {
  expect(schedulerExpression(cron)).toBe(expression);
});

test.each([
  ["0 6 * *", "UTC", "it needs five fields"],
  ["0 0 6 * * *", "UTC", "it needs five fields"],
  ["61 6 * * *", "UTC", "61"],
  ["0 6 L * *", "UTC", "only numbers, names"],
  ["0 6 1 * MON", "UTC", "both days of the month and weekdays"],
  ["0 6 31 2 *", "UTC", "never comes"],
  ["@reboot", "UTC", "no cron expression"],
  ["0 6 * * *", "Europe/Atlantis", "no time zone"],
  ["0 6 * * *", "+02:00", "no time zone"],
])("%j in %s is refused: %s", (cron, timeZone, cause) => {
  expect(() => firstTurn({ cron, timeZone })).toThrow(expect.objectContaining({ name: "InputError" }));
  expect(() => firstTurn({ cron, timeZone })).toThrow(cause);
});

test("a time that the clocks skip has no turn, and one that they repeat has one", () => {
  const turnsAfter = (start) => {
    const next = (after) => nextTurn({ cron: "30 2 * * *", timeZone: "Europe/Madrid" }, after);
    const first = next(new Date(start));
    return [first, next(first)].map((turn) => turn.toISOString().slice(5, 16));
  };
  expect(turnsAfter("2027-03-26T12:00Z")).toEqual(["03-27T01:30", "03-29T00:30"]);
  expect(turnsAfter("2027-10-30T12:00Z")).toEqual(["10-31T00:30", "11-01T01:30"]);
});

test("{date} and {time} are the turn's own, in the schedule's zone", () => {
  const inputs = { day: "{date}", path: "obs/{date}T{time}/{date}.nc", count: 3 };
  expect(inputsAt(inputs, new Date("2027-01-04T15:00Z"), "Asia/Tokyo")).toEqual({
    day: "2027-01-05",
    path: "obs/2027-01-05T00:00/2027-01-05.nc",
    count: 3,
  });
});
