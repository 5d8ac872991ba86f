import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import pMap from "p-map";
import { Agent, fetch } from "undici";
import { expect, test } from "vitest";
import { scratch, until } from "#test/support/muster";
import { figures, median, seconds, timed } from "./figures.ts";

const addRow = figures("Case", "Step", "Small", "Ten times the size", "Ratio");
const tenfold = Number(process.env.BENCH_GROWTH ?? 10);

/** Runs a case at two sizes. It times its steps with `step`, and `muster` is a step that must exit 0. */
function atTwoSizes(title, size, work) {
  test(title, async () => {
    const steps = new Map();
    const memory = [];
    for (const count of [size, size * tenfold]) {
      const s = scratch();
      const step = async (name, action) => {
        const { took, result } = await timed(action);
        steps.set(name, [...(steps.get(name) ?? []), took]);
        return result;
      };
      const muster = async (args, name = args[0]) => {
        const result = await step(`\`${name}\``, () => s.run(args));
        expect(result.code, result.stderr).toBe(0);
        return result;
      };
      await s.run(["ls"]);
      await work({ s, count, step, muster });
      const { pid } = await s.json(["stack", "status"]);
      memory.push(Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024));
      await s.dispose();
    }
    const name = `${title} (${size} and ${size * tenfold})`;
    for (const [step, [small, large]] of steps)
      addRow(name, step, seconds(small), seconds(large), (large / small).toFixed(1));
    addRow(name, "the stack's peak memory", ...memory.map((mebibytes) => `${mebibytes} MiB`), "");
  });
}

async function lifeOfRun({ s, muster }, jobs, job) {
  s.write({ "w.json": JSON.stringify({ jobs }) });
  await muster(["validate", "w.json"]);
  await muster(["plan", "w.json"]);
  const { id } = (await muster(["run", "w.json", "--json"])).json;
  await muster(["status"]);
  await muster(["ls"]);
  await muster(["logs", id, ...job]);
  await muster(["report", id, "--out", "report.html"]);
  s.write({ "w.json": JSON.stringify({ jobs: { ...jobs, added: { run: "true" } } }) });
  await muster(["resume", id, "w.json"]);
  await muster(["clean", id]);
}

atTwoSizes("Tasks in a sweep", 10_000, (bench) =>
  lifeOfRun(bench, { leaf: { sweep: bench.count, run: "echo $MUSTER_TASK_INDEX" } }, ["leaf", "--task", "7"]),
);

atTwoSizes("Jobs in layers of 100, each needing two", 1000, (bench) => {
  const needs = (n) => (n < 100 ? [] : [`j${n - 100}`, `j${n - (n % 100) - 100 + ((n * 37 + 1) % 100)}`]);
  const job = (_, n) => [`j${n}`, { needs: [...new Set(needs(n))], run: `echo ${n}` }];
  return lifeOfRun(bench, Object.fromEntries(Array.from({ length: bench.count }, job)), ["j7"]);
});

atTwoSizes("Output files of 100 kB", 500, async ({ s, count, muster }) => {
  const run = `mkdir out; head -c ${count}00000 /dev/urandom | split -b 100000 -a 5 - out/`;
  const make = { run, outputs: ["out"], publish: [{ path: "out", to: s.path("published") }] };
  s.write({ "w.json": JSON.stringify({ jobs: { make } }) });
  const { id } = (await muster(["run", "w.json", "--json"], "run, with publish")).json;
  await muster(["fetch", id, "--to", "fetched"]);
  await muster(["fetch", id, "--to", "fetched"], "fetch again");
});

atTwoSizes("Runs of 20 tasks at once on one head", 5, async ({ s, count, step, muster }) => {
  s.write({ "w.yaml": "jobs: { leaf: { sweep: 20, run: 'true' } }" });
  const runs = await step("all of them", () => pMap(Array(count).fill(["run", "w.yaml"]), (args) => s.json(args)));
  expect(runs.filter(({ state }) => state === "succeeded")).toHaveLength(count);
  await muster(["ls"]);
});

atTwoSizes("Past runs", 500, async ({ s, count, step, muster }) => {
  const dispatcher = new Agent({ connect: { socketPath: (await s.json(["stack", "status"])).socketPath } });
  const api = async (path, options) => (await fetch(`http://localhost${path}`, { dispatcher, ...options })).json();
  const body = JSON.stringify({ workflow: { jobs: { a: { run: "true" } } }, simulate: true });
  const simulate = async () => {
    const { id } = await api("/runs", { method: "POST", body });
    await until(async () => (await api(`/runs/${id}`)).state === "succeeded");
    return id;
  };
  const [id] = await step("`POST /runs`, simulated", () => pMap(Array(count).fill(0), simulate, { concurrency: 8 }));
  await step("`GET /runs`", () => api("/runs"));
  await step("`GET /runs/{id}`", () => api(`/runs/${id}`));
  await muster(["ls"]);
  await muster(["status", id.slice(0, 7)]);
});

atTwoSizes("Jobs in a Cloudify blueprint", 200, async ({ s, count, muster }) => {
  const job = (_, n) => `
  job${n}:
    type: hpc.nodes.Job
    properties: { job_options: { type: SRUN, command: touch ${n}, max_time: "00:01:00" } }
    relationships:
      - { type: job_managed_by_wm, target: hpc }${n ? `\n      - { type: job_depends_on, target: job${n - 1} }` : ""}`;
  const manager =
    "hpc: { type: hpc.nodes.WorkloadManager, properties: { config: { workload_manager: SLURM, credentials: { host: login } } } }";
  const head = `tosca_definitions_version: cloudify_dsl_1_3\nnode_templates:\n  ${manager}`;
  s.write({ "b.yaml": head + Array.from({ length: count }, job).join("") });
  await muster(["import", "b.yaml"]);
});

test("The CLI's start", async () => {
  const s = scratch();
  const typical = async (action) =>
    median(await pMap(Array(21).fill(0), async () => (await timed(action)).took, { concurrency: 1 }));
  const node = await typical(() => promisify(execFile)(process.execPath, ["-e", "0"], { env: s.env }));
  addRow("The CLI's start", "`node -e 0`", seconds(node), "", "");
  addRow("The CLI's start", "`--help`", seconds(await typical(() => s.run(["--help"]))), "", "");
});
