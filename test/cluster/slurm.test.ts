import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { account, until } from "./labs/lab.ts";
import { awaitMark, startSite } from "./labs/site.ts";

const site = await startSite({ accounting: true });
const { slurm } = site;
afterAll(site.stop);

const describeJob = 'scontrol -o show job "$SLURM_JOB_ID" >seen';

test("resources, defaults, setup and job_prefix reach Slurm", async () => {
  const reservation = [
    "ReservationName=ours",
    `Users=${account.username}`,
    "Nodes=ALL",
    "StartTime=now",
    "Duration=10",
  ];
  await slurm.run("scontrol", "create", "reservation", ...reservation);
  onTestFinished(() =>
    until(() =>
      slurm.run("scontrol", "delete", reservation[0]).then(
        () => true,
        () => false,
      ),
    ),
  );
  const defaults = { partition: "main", account: "research", qos: "normal", reservation: "ours", time: "1h" };
  const resources = {
    nodes: 2,
    ranks: 4,
    ranks_per_node: 2,
    cpus: 3,
    memory: "1.5G",
    time: "90s",
    flags: ["--comment=a b"],
  };
  const run = await site.run({
    cluster: { job_prefix: "aero", setup: "export SITE=campus", defaults },
    jobs: { fit: { resources, run: `${describeJob}; echo "$SITE $MUSTER_NODES $MUSTER_RANKS $MUSTER_CPUS" >>seen` } },
  });

  const seen = run.read("seen");
  const fields = "JobName=aero Requeue=0 TimeLimit=00:02:00 NumNodes=2 NumTasks=4 CPUs/Task=3 MinMemoryNode=1.50G";
  for (const field of [...fields.split(" "), "Account=research", "Reservation=ours", "Comment=a b", "campus 2 4 3"]) {
    expect(seen).toContain(field);
  }
});

test("a script's own lines count, over the cluster's defaults and under the job's resources, even when a bootstrap writes it", async () => {
  const directives = ["-n 3", "-p main", "--time=7", "--mem-per-cpu=10M", "-J mine", "-o mine.out", "--requeue"];
  const script = `#!/bin/bash\n${directives.map((line) => `#SBATCH ${line}\n`).join("")}${describeJob}\ncd "$SLURM_SUBMIT_DIR"; echo "$1 $MUSTER_RANKS" >said\n#SBATCH -c 9`;
  const job = { script: "made.sh", args: ["a b"], resources: { time: "5m", memory: "1G" } };
  const defaults = { ranks: 5, partition: "nope", memory: "2G", flags: ['--comment=a "b" \\ #c'] };
  const bootstrap = `cat >made.sh <<'END'\n${script}\nEND`;
  const lean = { script: "made.sh", args: ["c"], dir: "lean" };
  const run = await site.run({ cluster: { defaults }, jobs: { own: { ...job, bootstrap }, lean } });
  expect(run.read("lean/seen")).toMatch(/TimeLimit=00:07:00.*MinMemoryCPU=10M.*Comment=a "b" \\ #c/);

  const seen = run.read("seen");
  for (const field of ["NumTasks=3", "CPUs/Task=1", "TimeLimit=00:05:00", "MinMemoryNode=1G", "Requeue=0", run.id]) {
    expect(seen).toContain(field);
  }
  expect(run.read("said")).toBe("a b 3\n");
});

test("modules load although only a login shell has the command, and one that is missing fails the setup", async () => {
  const profile = `${site.sshd.home}/.bash_profile`;
  const plain = readFileSync(profile, "utf8");
  writeFileSync(profile, `${plain}eval "$(modulecmd bash autoinit)"; export -nf module; module use ~/modules\n`);
  onTestFinished(() => writeFileSync(profile, plain));
  await site.sshd.shell("type modulecmd && mkdir -p modules/solver");
  writeFileSync(`${site.sshd.home}/modules/solver/2.1`, "#%Module\nsetenv SOLVER v2.1\n");
  const run = await site.run({
    jobs: {
      found: { modules: ["solver/2.1"], run: "echo $SOLVER >seen" },
      gone: { modules: ["solver/9"], run: "true" },
    },
  });
  expect(run.read("seen")).toBe("v2.1\n");
  expect(run.jobs.gone).toMatchObject({ reason: "setup", message: expect.stringContaining("solver/9") });
});

test("the tasks of an each job that become ready together go in as one array", async () => {
  const run = await site.run({
    jobs: {
      first: { sweep: 6, run: "true" },
      gate: { needs: ["first"], run: "true" },
      second: { each: "first", needs: ["gate"], run: 'echo "$SLURM_ARRAY_JOB_ID" >>arrays' },
    },
  });
  expect(run.read("arrays")).toMatch(/^(\d+\n)\1{5}$/);
});

test("in a sweep only the task that failed runs again", async () => {
  const code = 'echo "$MUSTER_TASK_INDEX.$MUSTER_ATTEMPT" >>ran; [[ $MUSTER_TASK_INDEX.$MUSTER_ATTEMPT != 1.1 ]]';
  const run = await site.run({ jobs: { flaky: { sweep: 3, retry: 2, run: code } } });
  expect(run.state).toBe("succeeded");
  expect(run.read("ran").trim().split("\n").sort()).toEqual(["0.1", "1.1", "1.2", "2.1"]);
});

test("a submit limit is back-pressure, and spends no attempt", async () => {
  const limit = (jobs) =>
    slurm.run("sacctmgr", "-i", "modify", "user", account.username, "set", `MaxSubmitJobs=${jobs}`);
  await limit(3);
  onTestFinished(() => limit(-1));
  await until(async () => (await slurm.run("scontrol", "show", "assoc_mgr")).includes("MaxSubmitJobs=3("));
  const run = await site.run({ jobs: { many: { sweep: 7, run: "echo $MUSTER_ATTEMPT >>ran" } } });
  expect(run.state).toBe("succeeded");
  expect(run.read("ran")).toBe("1\n".repeat(7));
});

test("max_queued caps what Slurm holds", async () => {
  const jobs = { many: { sweep: 5, resources: { flags: ["--hold"] }, run: "true" } };
  const started = await site.start({ cluster: { max_queued: 2 }, jobs });
  for (let released = 0; released < 5; released++) {
    const held = await until(async () => {
      const queue = await started.queued("pending");
      return queue.length >= Math.min(2, 5 - released) && queue;
    });
    expect(held.length).toBeLessThanOrEqual(2);
    await slurm.run("scontrol", "release", held[0].id);
    await until(async () => (await started.queued("completed")).length > released);
  }
  expect((await started.ended()).state).toBe("succeeded");
});

test("a site's banner and warning around sbatch do no harm, and status shows the warning", async () => {
  site.wrap("sbatch", 'echo "--> checking host (login4)...OK"; echo "sbatch: error: quota at 95%" >&2; real "$@"');
  const started = await site.start({ jobs: { long: { run: awaitMark("warned") } } });
  await started.reaches(({ clusters }) => clusters.lab.message);
  expect((await site.muster.run(["status", started.id])).stdout).toContain("quota at 95%");
  site.mark("warned");
  expect((await started.ended()).jobs.long).toMatchObject({ state: "succeeded", attempts: 1 });
});

test("accounting tells how a job ended once the queue has forgotten it", async () => {
  site.wrap("squeue", 'set -o pipefail; real "$@" | sed /CANCELLED/d');
  const started = await site.start({ jobs: { held: { resources: { flags: ["--hold"] }, run: "true" } } });
  await started.reaches(({ jobs }) => jobs.held.message?.includes("JobHeldUser"));
  await slurm.run("scancel", (await started.queued())[0].id);
  expect((await started.ended()).jobs.held).toMatchObject({ reason: "cancelled", attempts: 1 });
});

test("an output that shared storage shows late still counts", async () => {
  const code = "{ while kill -0 $$; do sleep 0.1; done; sleep 1; touch result; } &>/dev/null &";
  expect((await site.run({ jobs: { late: { outputs: ["result"], run: code } } })).state).toBe("succeeded");
});

test("GPUs are asked for by node, and by member", async () => {
  const run = await site.run({
    jobs: {
      whole: { resources: { gpus: 2 }, run: "echo $CUDA_VISIBLE_DEVICES >whole" },
      team: { roles: { one: { count: 2, resources: { gpus: 1 }, run: "echo $CUDA_VISIBLE_DEVICES >>members" } } },
    },
  });
  expect(run.read("whole")).toBe("0,1\n");
  expect(run.read("members")).toMatch(/^([01]\n){2}$/);
});

test("a job that Slurm refuses, or can never start, fails with the cause", async () => {
  const run = await site.run({
    jobs: {
      nowhere: { resources: { partition: "nope" }, run: "true" },
      huge: { resources: { nodes: 99 }, run: "true" },
      after: { needs: ["huge"], run: "true" },
    },
  });
  expect(run.jobs).toMatchObject({
    nowhere: { reason: "refused", message: expect.stringMatching(/invalid partition/i) },
    huge: { reason: "refused", message: expect.stringContaining("can never start") },
    after: { state: "skipped" },
  });
  expect(await run.queued()).toEqual([]);
});

test("status says why a job waits, and cancel leaves nothing queued, also on a cluster that the id names", async () => {
  const started = await site.start({
    jobs: {
      held: { sweep: 50, resources: { flags: ["--hold", "--clusters=lab"] }, run: "true" },
      long: { run: "sleep 600" },
    },
  });
  await started.reaches(({ jobs }) => jobs.held.message?.includes("JobHeldUser") && jobs.long.state === "running");
  expect((await site.muster.run(["cancel", started.id])).code).toBe(0);
  expect(await started.queued()).toEqual([]);
  expect((await started.ended()).state).toBe("cancelled");
});

test("a job cancelled from outside is reported as such, and not retried", async () => {
  const started = await site.start({
    jobs: { long: { run: "sleep 600" }, held: { resources: { flags: ["--hold"] }, run: "true" } },
  });
  await started.reaches(({ jobs }) => jobs.long.state === "running" && jobs.held.message?.includes("JobHeldUser"));
  await slurm.run("scancel", ...(await started.queued()).map((job) => job.id));
  const cancelled = { reason: "cancelled", attempts: 1, message: expect.stringContaining("cancelled in Slurm") };
  expect((await started.ended()).jobs).toMatchObject({ long: cancelled, held: cancelled });
});
