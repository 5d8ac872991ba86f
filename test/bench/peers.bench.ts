import { execFile, execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startSlurm } from "#test/cluster/labs/slurm";
import { repository, Scratch, until } from "#test/support/muster";
import { figures, median, rounds, seconds, timed } from "./figures.ts";
import { chain, isComplete, sweep } from "./shapes.ts";

const addRow = figures("Case", "Floor", "Peers", "Muster", "Best peer ÷ Muster", "Muster ÷ floor", "Counts");
const only = process.env.BENCH_TOOLS?.split(",");
let slurm;

const program = (s, ...[name, ...args]) =>
  promisify(execFile)(name, args, { cwd: s.folder, env: s.env, maxBuffer: 2 ** 28 });

/** Each tool prepares a scratch folder, and gives the work to time. That may give a folder with the result, and counts. */
const script = (text) => (s, shape) => {
  s.write({ "work.sh": shape.script, "floor.sh": text(shape) });
  return () => program(s, "bash", "floor.sh");
};

const onSlurm = (text) =>
  script(
    (shape) =>
      `submit() { sbatch --parsable -o /dev/null "$@"; }\n${text(shape)}\nuntil [ -s result ]; do sleep 0.05; done`,
  );

const snakemake = (flags) => (s, shape) => {
  s.write({ Snakefile: shape.snakefile });
  return () => program(s, "snakemake", "--cores=2", ...flags);
};

const python = (tool) => (s, shape) => {
  s.write({ "stages.json": JSON.stringify(shape.stages) });
  return () => program(s, "python", join(repository, "test/bench/peers.py"), tool);
};

/** Puts a counter in front of the scheduler's commands. */
function countCalls(s) {
  for (const name of ["sbatch", "squeue", "sacct"]) {
    const real = execFileSync("which", [name], { encoding: "utf8" }).trim();
    s.write({ [`bin/${name}`]: `#!/bin/sh\necho ${name} >> ${s.path("calls")}\nexec ${real} "$@"\n`, calls: "" });
  }
  s.env.PATH = `${s.path("bin")}:${s.env.PATH}`;
  return (pattern) => s.read("calls").match(pattern)?.length ?? 0;
}

/** A warm stack has served one run. */
const muster =
  (cluster = {}, { cold = false } = {}) =>
  async (s, shape) => {
    s.write({ "first.json": '{ "jobs": { "a": { "run": "true" } } }' });
    s.write({ "w.json": JSON.stringify({ clusters: { here: cluster }, jobs: shape.jobs }) });
    if (!cold) await s.run(["run", "first.json"]);
    const counters = async () => (await s.json(["stack", "status"])).counters ?? {};
    const before = await counters();
    const calls = cluster.scheduler && countCalls(s);
    return async () => {
      const { clusters, state } = await s.json(["run", "w.json"]);
      expect(state).toBe("succeeded");
      const counts = async () => {
        const after = await counters();
        const used = (name) => after[name] - (before[name] ?? 0);
        const own = `${used("transitions")} transitions, ${used("commands")} commands, ${used("tableWrites")} writes`;
        return calls ? `${own}, ${calls(/sbatch/g)} sbatch, ${calls(/squeue|sacct/g)} queries` : own;
      };
      return { folder: clusters.here.workdir, counts };
    };
  };

async function once(tool, shape) {
  const s = new Scratch();
  try {
    Object.assign(s.env, slurm?.clientEnv);
    const work = await tool(s, shape);
    // Slurm starts batch jobs at most every 3 s, and no tool should wait out the last one's turn.
    if (slurm) await sleep(3000);
    const { took, result } = await timed(work);
    await until(() => isComplete(shape, s.read(result.folder ?? s.folder, "result")), 5000);
    await until(async () => !slurm || (await slurm.queue()).length === 0);
    return { took, counts: await result.counts?.() };
  } finally {
    await s.dispose();
  }
}

/** The tools take turns, so that a slow spell of the machine falls on all of them. */
function race(title, shape, tools) {
  test(title, async () => {
    const results = Object.entries(tools)
      .filter(([name]) => only?.includes(name) ?? true)
      .map(([name, tool]) => ({ name, tool, runs: [] }));
    for (let round = 0; round < rounds; round++)
      for (const { tool, runs } of results) runs.push(await once(tool, shape));

    const medians = results.map(({ name, runs }) => [name, median(runs.map(({ took }) => took))]);
    const { floor = NaN, Muster = NaN, ...peers } = Object.fromEntries(medians);
    addRow(
      title,
      seconds(floor),
      Object.entries(peers)
        .map(([name, took]) => `${name} ${seconds(took)}`)
        .join(", "),
      seconds(Muster),
      (Math.min(...Object.values(peers)) / Muster).toFixed(2),
      (Muster / floor).toFixed(2),
      results.at(-1).runs.at(-1).counts,
    );
  });
}

describe("local", () => {
  const others = {
    floor: script(() => "bash work.sh"),
    Snakemake: snakemake([]),
    "Snakemake tuned": snakemake(["--quiet", "--scheduler=greedy", "--drop-metadata"]),
  };
  race("One job, stack not yet running", chain(1), { ...others, Muster: muster({}, { cold: true }) });
  race("Chain of 100", chain(100), { ...others, Muster: muster() });
  race("Sweep of 1,000 and a join", sweep(1000), { ...others, Muster: muster() });
});

describe("on Slurm", () => {
  beforeAll(async () => {
    // An empty setting leaves Slurm's own defaults for when it starts jobs.
    slurm = await startSlurm({ accounting: true, nodes: 4, cpus: 16, settings: { SchedulerParameters: '""' } });
    await slurm.run("sacctmgr", "-i", "add", "user", "root", "account=research");
  });
  afterAll(() => slurm?.stop());

  const queued = { floor: onSlurm(({ queued }) => queued), submitit: python("submitit") };
  race("Chain of 20, one Slurm job each", chain(20), { ...queued, Muster: muster({ scheduler: "slurm" }) });
  race("Sweep of 200 and a join, one Slurm job each", sweep(200), {
    ...queued,
    Muster: muster({ scheduler: "slurm" }),
  });

  const packed = {
    floor: onSlurm(() => "submit -c 2 --wrap 'bash work.sh'"),
    Dask: python("dask"),
    Parsl: python("parsl"),
    Muster: muster({ scheduler: "slurm", pack: { cpus: 2, time: "30m", allocations: 1 } }),
  };
  race("Sweep of 5,000 and a join, packed on 2 CPUs", sweep(5000), packed);
  race("Chain of 200, packed", chain(200), packed);
});
