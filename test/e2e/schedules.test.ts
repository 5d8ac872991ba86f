import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { hasWork } from "#local/housekeeping";
import { dropSchedule, readSchedule } from "#services/schedules";
import { scratch, until } from "#test/support/muster";
import { servedStack } from "#test/support/served";

/** Twelve hours from now, so that no turn comes by itself while a test runs. */
const farHour = (new Date().getUTCHours() + 12) % 24;

test("a schedule outlives its stack, and runs a snapshot of the files with its creator's environment", async () => {
  const place = scratch({
    "daily.yaml": `
inputs: { day: today }
files: [note.txt]
env: { KEY: { secret: key } }
jobs:
  report:
    run: echo "$day $(cat note.txt) $SITE \${#KEY}" > "$HOME/report"
`,
    "note.txt": "old",
  });
  const due = new Date(Date.now() - 10 * 60_000);
  const [day, time] = due.toLocaleString("sv-SE", { timeZone: "Asia/Kolkata" }).slice(0, 16).split(" ");
  const cron = `${time.split(":").reverse().map(Number).join(" ")} * * *`;
  const add = ["schedule", "add", "daily.yaml", "--cron", cron, "--tz", "Asia/Kolkata", "-i", "day={date}T{time}"];
  const env = { SITE: "north", MUSTER_SECRET_KEY: "seven77" };
  expect((await place.run(add, { env })).stdout).toMatch(new RegExp(`^Added the schedule daily.* ${time} \\(Asia`));
  expect(await place.run(add, { env })).toMatchObject({ code: 2, stderr: expect.stringContaining("already") });
  place.write({ "note.txt": "new" });

  // As if it had been added an hour ago, and its turn had come while the stack was dead.
  await place.killStack();
  const timer = place.path(place.musterHome, "schedules", readdirSync(place.path(place.musterHome, "schedules"))[0]);
  place.write({ [timer]: JSON.stringify({ ...JSON.parse(place.read(timer)), seen: Date.now() - 3_600_000 }) });
  const { runId } = await until(async () => (await place.json(["schedule", "ls"]))[0].last);
  expect(await place.json(["status", runId, "--watch"])).toMatchObject({
    state: "succeeded",
    startedBy: expect.stringMatching(/^schedule daily of /),
  });
  expect(place.read(place.home, "report")).toBe(`${day}T${time} old north 7\n`);
  expect((await place.run(["schedule", "ls"])).stdout).toContain(`${day} ${time} started ${runId}`);

  expect((await place.run(["schedule", "rm", "daily"])).code).toBe(0);
  expect(await place.json(["schedule", "ls"])).toEqual([]);
  expect(await place.run(["schedule", "rm", "daily"])).toMatchObject({ code: 2 });
});

async function scheduled(job, more = {}) {
  const timers = [];
  const intercept = ({ operation, input }, perform) => {
    if (operation === "CreateSchedule") timers.push(input.Target.Input);
    return perform();
  };
  const stack = await servedStack({ intercept });
  stack.place.write({ [stack.place.path(stack.home, "environments/mine")]: `PATH=${process.env.PATH}\0` });
  const workflow = {
    name: "daily",
    inputs: { day: { type: "string" } },
    clusters: stack.clusters,
    jobs: { job },
    ...more,
  };
  const environment = stack.place.path(stack.home, "environments/mine");
  const submission = { workflow, inputs: { day: "{date}" }, environment };
  expect(await stack.api("POST", "/schedules", { cron: `0 ${farHour} * * *`, submission })).toHaveProperty("next");
  const deliver = (day, changes = {}) => {
    const event = JSON.parse(timers[0].replace("<aws.scheduler.scheduled-time>", `2027-01-${day}T06:00:00Z`));
    return stack.invoke("schedules/turn", { ...event, ...changes });
  };
  const last = async () => (await stack.api("GET", "/schedules")).schedules[0].last;
  return { ...stack, deliver, last };
}

test("a repeated delivery starts one run, and a turn is skipped while the last one runs", async () => {
  const { place, api, ended, deliver, last } = await scheduled({
    run: 'echo "$day" >> ../days; until [ -e ../go ]; do sleep 0.1; done',
  });
  await Promise.all([deliver("01"), deliver("01"), deliver("01")]);
  const { runId } = await last();
  await deliver("02");
  expect(await last()).toEqual({ time: "2027-01-02T06:00:00.000Z", outcome: "skipped", runId });

  place.write({ go: "" });
  await ended(runId);
  for (const day of ["01", "02", "03", "01"]) await deliver(day);
  expect((await ended((await last()).runId)).state).toBe("succeeded");
  expect(place.read("days")).toBe("2027-01-01\n2027-01-03\n");
  expect((await api("GET", "/runs")).runs).toHaveLength(2);
});

test("a turn that is refused says why in the list", async () => {
  const today = [0, 1].map((days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10));
  const { deliver, last } = await scheduled({ run: "true" }, { inputs: { day: { choices: today } } });
  await expect(deliver("01", { time: "2020-01-01T06:00:00Z" })).rejects.toThrow("2020-01-01");
  expect(await last()).toMatchObject({ outcome: "refused", message: expect.stringContaining("2020-01-01") });
});

test("a schedule keeps the stack from idling, and a timer that has lost its schedule removes itself", async () => {
  const stack = await scheduled({ run: "true" });
  const { api, deliver, stage } = stack;
  expect(await hasWork(stack)).toBe(true);

  await dropSchedule(stage, await readSchedule(stage, "daily"));
  await deliver("01", { createdAt: "2020-01-01T00:00:00Z" });
  expect(await hasWork(stack)).toBe(false);
  expect((await api("GET", "/runs")).runs).toEqual([]);
});
