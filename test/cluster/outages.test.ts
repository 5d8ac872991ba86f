import { afterAll, expect, test } from "vitest";
import { until } from "./labs/lab.ts";
import { awaitMark, startSite } from "./labs/site.ts";

const site = await startSite({
  settings: { MessageTimeout: 3, MaxJobCount: 100, PreemptType: "preempt/partition_prio", PreemptMode: "CANCEL" },
});
const { slurm, sshd, wrap, mark, marked } = site;
afterAll(site.stop);

test("a controller frozen during sbatch gives one job, not two", async () => {
  wrap("sbatch", `touch ~/submitting; ${awaitMark("frozen")}; real "$@" || { touch ~/timed-out; exit 1; }`);
  const started = await site.start({ jobs: { once: { run: "echo ran >>ran" } } });
  await marked("submitting");
  slurm.freezeController();
  mark("frozen");
  await marked("timed-out");
  slurm.thawController();

  const run = await started.ended();
  expect(run.jobs.once).toMatchObject({ state: "succeeded", attempts: 1 });
  expect(run.read("ran")).toBe("ran\n");
  expect(await started.queued("all")).toHaveLength(1);
});

test("a crash between submitting and recording submits nothing again", async () => {
  wrap("sbatch", `real "$@"; touch ~/submitted; ${awaitMark("crashed")}`);
  const started = await site.start({ jobs: { once: { run: "echo ran >>ran" } } });
  await marked("submitted");
  await site.muster.killStack();
  mark("crashed");

  const run = await started.ended();
  expect(run.read("ran")).toBe("ran\n");
  expect(await started.queued("all")).toHaveLength(1);
});

test("a controller that is down for a while fails nothing, running or still to submit", async () => {
  wrap("sbatch", 'real "$@" || { touch ~/turned-away; exit 1; }');
  const started = await site.start({
    jobs: {
      first: { run: awaitMark("down") },
      second: { needs: ["first"], run: "true" },
      long: { run: awaitMark("up") },
    },
  });
  await started.reaches(({ jobs }) => jobs.first.state === "running" && jobs.long.state === "running");
  await slurm.stopController();
  mark("down");
  await marked("turned-away");
  const during = await started.reaches(({ clusters }) => clusters.lab.unreachableSince);
  expect(during.jobs.long.state).toBe("running");
  await slurm.startController();
  mark("up");

  const done = { state: "succeeded", attempts: 1 };
  expect((await started.ended()).jobs).toMatchObject({ first: done, second: done, long: done });
});

test.each([1, 2])("a job on %i nodes is retried when its last is killed, by Muster alone", async (nodes) => {
  const work = `srun bash -c 'touch ~/on-$SLURM_PROCID-of-${nodes}; exec sleep 600'`;
  const code = `echo "$MUSTER_ATTEMPT" >>attempts; ((MUSTER_ATTEMPT > 1)) || ${work}`;
  const started = await site.start({ jobs: { long: { resources: { nodes }, run: code } } });
  await marked(`on-${nodes - 1}-of-${nodes}`);
  const node = nodes === 1 ? (await started.queued())[0].nodes : "n2";
  await slurm.killNode(node);
  await slurm.reviveNode(node);

  const run = await started.ended();
  expect(run.jobs.long).toMatchObject({ state: "succeeded", attempts: 2 });
  expect(run.read("attempts")).toBe("1\n2\n");
  expect((await started.queued("all")).map((job) => job.state)).toContain("NODE_FAIL");
});

test("a job that answers the loss of its second node with an exit code is retried too", async () => {
  const code = "((MUSTER_ATTEMPT > 1))";
  // The job ends first, and only then does the controller blame the node.
  wrap("squeue", 'set -o pipefail; real "$@" | sed "s/FAILED/NODE_FAIL/"');
  const run = await site.run({ jobs: { wide: { resources: { nodes: 2 }, run: code } } });
  expect(run.jobs.wide).toMatchObject({ state: "succeeded", attempts: 2 });
});

test("a preempted job is retried, by Muster alone", async () => {
  await slurm.run("scontrol", "create", "PartitionName=urgent", "Nodes=ALL", "PriorityTier=9");
  const code = "((MUSTER_ATTEMPT > 1)) || { touch ~/settled; sleep 600; }";
  const started = await site.start({ jobs: { long: { run: code } } });
  await marked("settled");
  await slurm.run("sbatch", "--partition=urgent", "--ntasks=32", "--output=/dev/null", "--wrap=true");

  expect((await started.ended()).jobs.long).toMatchObject({ state: "succeeded", attempts: 2 });
  expect((await started.queued("all")).map((job) => job.state)).toContain("PREEMPTED");
});

// This Slurm enforces no memory, and its shortest time limit is a minute: so a job dies hard, and squeue names the cause.
test("memory grows only after out-of-memory and time only after a time-out, up to their ceilings", async () => {
  wrap(
    "squeue",
    'set -o pipefail; real "$@" | sed -E "/memory/s/FAILED/OUT_OF_MEMORY/; /time/s/FAILED/TIMEOUT/; /evicted/s/FAILED/PREEMPTED/"',
  );
  const code = 'squeue -hj "$SLURM_JOB_ID" -o "%m %l" >>"$MUSTER_JOB"; ((MUSTER_ATTEMPT == 3)) || kill -KILL $PPID $$';
  const job = {
    resources: { memory: "1G", time: "10m" },
    retry: { attempts: 3, memory: "3G", time: "25m" },
    run: code,
  };
  const run = await site.run({ jobs: { memory: job, time: job, evicted: job } });

  expect(run.state).toBe("succeeded");
  expect(run.read("memory")).toBe("1G 10:00\n2G 10:00\n3G 10:00\n");
  expect(run.read("time")).toBe("1G 10:00\n1G 20:00\n1G 25:00\n");
  expect(run.read("evicted")).toBe("1G 10:00\n".repeat(3));
});

test.concurrent("a waiting task that is cancelled out of its array is reported as such", async () => {
  const started = await site.start({ jobs: { held: { sweep: 3, resources: { flags: ["--hold"] }, run: "true" } } });
  await started.reaches(({ jobs }) => jobs.held.message?.includes("JobHeldUser"));
  const [first, ...rest] = (await started.queued()).map((job) => job.id);
  await slurm.run("scancel", first);
  await slurm.run("scontrol", "release", rest.join());
  expect((await started.ended()).jobs.held).toMatchObject({
    reason: "cancelled",
    tasks: { succeeded: 2, cancelled: 1 },
  });
});

test.concurrent("a job goes on from its checkpoint after Slurm's own time-out", async () => {
  const code = "echo step >>checkpoint; ((MUSTER_ATTEMPT > 1)) || { touch ~/working; sleep 600; }";
  const started = await site.start({
    jobs: { long: { resources: { time: "1h" }, retry: { attempts: 2, on: ["timeout"] }, run: code } },
  });
  await marked("working");
  await slurm.run("scontrol", "update", `JobId=${(await started.queued("all"))[0].id}`, "TimeLimit=-60");

  const run = await started.ended();
  expect(run.jobs.long).toMatchObject({ state: "succeeded", attempts: 2 });
  expect(run.read("checkpoint")).toBe("step\nstep\n");
});

test("a job that a stale queue still shows as running stays as it ended", async () => {
  wrap("squeue", 'set -o pipefail; real "$@" | sed "s/FAILED/RUNNING/"');
  const started = await site.start({ jobs: { bad: { run: "exit 3" }, long: { run: "sleep 600" } } });
  await started.reaches(({ jobs }) => jobs.bad.state === "failed" && jobs.long.state === "running");
  // Only a reply of the queue can end this one, and the same reply shows the other as running.
  await slurm.run("scancel", ...(await started.queued("running")).map((job) => job.id));
  expect((await started.ended()).jobs.bad).toMatchObject({ state: "failed", reason: "exit", exitCode: 3 });
});

test("a sweep that would pass the controller's MaxJobCount goes in as far as it fits", async () => {
  wrap("sbatch", 'real "$@" 2> >(tee -a ~/complaints >&2)');
  const jobs = { many: { sweep: 250, resources: { flags: ["--hold"] }, run: "true" } };
  const started = await site.start({ jobs });
  await until(async () => (await started.queued()).length >= 50);
  expect(await sshd.shell("head -n 1 complaints")).not.toContain("retrying");
  expect((await started.status()).jobs.many.tasks.failed).toBeUndefined();
});
