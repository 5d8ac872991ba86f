import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { logger } from "#functions/handler";
import { application } from "#local/application";
import { runInBash } from "#local/runner";
import { scratch, until } from "#test/support/muster";
import { testStack } from "#test/support/stack";
import { figures, median } from "./figures.ts";

/** Assumed, in milliseconds, and not measured on AWS. `invoke` is a state's transition and a warm Lambda's start. */
const delays = { dynamodb: 10, s3: 30, states: 40, events: 30, ssm: 100, invoke: 50, event: 500, agent: 400 };

const addRow = figures("Dependant", "From a job's end to its dependant's start", "Round trips on the way");

logger.setLogLevel("ERROR");

function delayedStack(socketPath) {
  const trips = [];
  const travel = async (name, millis) => {
    await sleep(millis);
    trips.push({ name, at: Date.now() });
  };
  const load = async (name) => {
    const handler = await application.load(name);
    return (...args) => travel(`${name}: invoke`, delays.invoke).then(() => handler(...args));
  };
  const stack = testStack(
    { ...application, load },
    {
      socketPath,
      intercept: ({ caller, service, operation }, perform) =>
        travel(`${caller}: ${operation}`, delays[service] ?? 0).then(perform),
      courier: (_event, deliver) => sleep(delays.event).then(deliver),
      runner: (command) =>
        sleep(delays.agent)
          .then(() => runInBash(command))
          .finally(() => sleep(delays.agent)),
    },
  );
  return { stack, trips };
}

/** The calls of the last poll before an order, and of the step that sent it. */
function pathTo(start, trips) {
  const before = trips.filter(({ at }) => at < start).map(({ name }) => name);
  const sent = before.lastIndexOf("run/submit: SendCommand");
  const woken = before.lastIndexOf("monitor/poll: SendTaskSuccess", sent);
  const way = before.slice(before.lastIndexOf("monitor/poll: invoke", woken), sent + 1);
  return way.filter((name) => /^(monitor\/poll|run\/submit)/.test(name)).map((name) => name.split(": ")[1]);
}

test.each([
  ["The next step of a chain of short jobs on one node", ["one"]],
  ["Any other", ["one", "other"]],
])("%s", async (title, names) => {
  const s = scratch();
  const { stack, trips } = delayedStack(join(s.root, "unused"));
  const clock = `date +%s%3N >> ${s.path("times")}`;
  const job = (_, n) => [
    `step${n}`,
    { cluster: names[n % names.length], needs: n ? [`step${n - 1}`] : [], run: `${clock}; sleep 0.2; ${clock}` },
  ];
  const workflow = {
    clusters: Object.fromEntries(names.map((name) => [name, { base_dir: s.path(name) }])),
    jobs: Object.fromEntries(Array.from({ length: 8 }, job)),
  };
  await stack.request({ method: "POST", url: "/runs", body: JSON.stringify({ workflow }) });
  const readTimes = () => readFileSync(s.path("times"), "utf8").trim().split("\n").map(Number);
  await until(() => readTimes().length === 16, 300_000);

  // The first two jobs also open their clusters.
  const times = readTimes();
  const gaps = [4, 6, 8, 10, 12, 14].map((start) => times[start] - times[start - 1]);
  const sinceEnd = trips.filter(({ at }) => at > times[11]);
  const way = pathTo(times[12], sinceEnd);
  addRow(title, `${median(gaps)} ms`, way.length > 0 ? `agent, event, ${way.join(", ")}, agent` : "none");
});
