import { expect, test } from "vitest";
import { scratch } from "#test/support/muster";
import { figures, seconds as inSeconds, timed } from "./figures.ts";

const addRow = figures("Case", "Predicted by `plan`", "Took", "Error");

const addTime = figures("10,000 tasks", "`plan --no-scripts`");

const workflow = `
clusters: { c: { provision: { count: 2, min_count: 1, instance_type: c7i.large } } }
jobs:
  first: { run: sleep 4 }
  wide: { needs: [first], sweep: 9, run: sleep 5 }
  pair: { needs: [wide], resources: { nodes: 2 }, run: sleep 6 }
  side: { needs: [wide], run: sleep 3 }
  last: { needs: [pair, side], run: sleep 5 }`;

test("A graph of sleeps", async () => {
  const limited = workflow.replace(
    /(?:resources: \{ (nodes: 2) \}, )?run: sleep (\d)/g,
    "resources: { time: $2s, $1 }, run: x",
  );
  const s = scratch({ "real.yaml": workflow, "limited.yaml": limited });
  const { seconds } = await s.json(["plan", "limited.yaml"]);
  const { state, createdAt, endedAt } = await s.json(["run", "real.yaml"]);
  const took = (Date.parse(endedAt) - Date.parse(createdAt)) / 1000;
  expect(state).toBe("succeeded");
  addRow("13 sleeps on three local nodes", `${seconds} s`, `${took} s`, `${Math.round((seconds / took - 1) * 100)}%`);
});

const graph = (needsOf) => {
  const job = (_, n) => [`j${n}`, { needs: needsOf(n), run: "x", resources: { time: `${1 + ((n * 37) % 100)}m` } }];
  return Object.fromEntries(Array.from({ length: 10_000 }, job));
};
const chain = graph((n) => (n ? [`j${n - 1}`] : []));
const tangle = graph((n) => (n < 300 ? [] : [`j${n - 1 - ((n * n) % 149)}`, `j${n - 150 - ((n * 31) % 150)}`]));
const sweep = { leaf: { sweep: 10_000, run: "x" } };
const slurm = { scheduler: "slurm" };

test.each([
  ["A sweep on Slurm", slurm, sweep],
  ["A sweep on 500 provisioned nodes", { provision: { count: 500, instance_type: "c7i.large" } }, sweep],
  ["A chain of single jobs on Slurm", slurm, chain],
  ["An irregular graph of single jobs on this machine", {}, tangle],
  ["The same on Slurm", slurm, tangle],
])("%s", async (title, cluster, jobs) => {
  const s = scratch({ "w.json": JSON.stringify({ clusters: { cluster }, jobs }) });
  await s.run(["ls"]);
  const { took, result } = await timed(() => s.run(["plan", "w.json", "--no-scripts"]));
  expect(result.code, result.stderr).toBe(0);
  addTime(title, inSeconds(took));
});
