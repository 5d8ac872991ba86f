import { afterAll, expect, onTestFinished, test } from "vitest";
import { startPbs } from "./labs/pbs.ts";
import { startSite } from "./labs/site.ts";

const site = await startSite({ accounting: true });
afterAll(site.stop);

const plain = { work: { run: "touch ~/ran" } };

/** The findings that are not `ok`, and the names of those that are. */
async function check(workflow, wait = "120", { muster, write } = site) {
  const { code, json } = await muster.run(["check", write({ jobs: plain, ...workflow }), "--json", "--wait", wait]);
  const passed = json.clusters.lab.filter(({ state }) => state === "ok").map((finding) => finding.check);
  return { code, passed, problems: json.clusters.lab.filter(({ state }) => state !== "ok") };
}

const problem = (check, message, fix) => ({
  check,
  message: expect.stringMatching(message),
  fix: expect.stringMatching(fix),
});

test("a sound cluster passes every check, runs none of the jobs and is left as it was", async () => {
  const jobs = { ...plain, solve: { mpi: true, resources: { nodes: 2 }, container: "x.sif", run: "true" } };
  const passed = "reachable tools folder scheduler request request trial shared setup container mpi".split(" ");
  expect(await check({ jobs })).toEqual({ code: 0, passed, problems: [] });
  expect(await site.sshd.shell("find muster ran 2>/dev/null; true")).toBe("muster\n");
  expect(await site.slurm.queue()).toEqual([]);
});

test.each([
  ["an unknown host key", { ssh: "stranger" }, problem("reachable", /host key/i, /accept the host's key/)],
  ["a refused key", { ssh: "no-key" }, problem("reachable", /Permission denied/, /ssh-agent/)],
  ["a folder that is not ours", { base_dir: "/usr/runs" }, problem("folder", /Permission denied/, /base_dir/)],
  ["an unset variable", { base_dir: "$SCRATCH/runs" }, problem("folder", /^SCRATCH: is not set/, /base_dir/)],
  ["the wrong scheduler", { scheduler: "pbs" }, problem("scheduler", /^qselect: command not found/, /right one/)],
  ["a setup that fails", { setup: "source /no/such/file" }, problem("setup", /no\/such\/file/, /setup/)],
])("%s is found, with its fix", async (_, cluster, expected) => {
  expect(await check({ cluster })).toMatchObject({ code: 1, problems: [expected] });
});

test("each job's own trouble is named", async () => {
  const jobs = {
    ...plain,
    billed: { resources: { account: "nope" }, run: "true" },
    huge: { resources: { nodes: 99 }, run: "true" },
    built: { modules: ["gcc"], container: "x.sif", run: "true" },
  };
  const { stdout, code } = await site.muster.run(["check", site.write({ jobs }), "--wait", "120"]);
  expect(code).toBe(1);
  expect(stdout.match(/(?<=failed +)\w+ +\w+/g)).toEqual(["request    billed", "request    huge", "setup      built"]);
  expect(stdout).toMatch(/Invalid account.*\n +Fix: /);
});

test("a launcher that does not make a world of two is found", async () => {
  const workflow = { cluster: { mpi_launcher: "srun --mpi=none" }, jobs: { solve: { mpi: true, run: "true" } } };
  expect((await check(workflow)).problems).toMatchObject([problem("mpi", /world of two/, /mpi_launcher/)]);
});

test("a folder that the nodes do not see is found", async () => {
  site.wrap("sbatch", 'sed -i "s,/muster/,/elsewhere/,g" job.sbatch; real "$@"');
  expect((await check({})).problems).toMatchObject([problem("shared", /without a trace/, /share with the head/)]);
});

test("a trial job that does not get its turn is withdrawn, and fails nothing", async () => {
  const { code, problems } = await check({ cluster: { defaults: { flags: ["--begin=now+1hour"] } } }, "1");
  expect({ code, problems }).toMatchObject({
    code: 0,
    problems: [{ state: "untried", ...problem("shared", /turn/, /--wait/) }],
  });
  expect(await site.slurm.queue()).toEqual([]);
});

test.each(["pbs", "torque", "shell"])("a sound %s cluster passes", async (scheduler) => {
  const other = await startSite({ scheduler, lab: startPbs(scheduler) });
  onTestFinished(other.stop);
  expect(await check({}, undefined, other)).toMatchObject({
    code: 0,
    passed: expect.arrayContaining(["shared", "setup"]),
    problems: [],
  });
});
