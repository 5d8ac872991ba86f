import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startSlurm } from "#test/cluster/labs/slurm";
import { Scratch, until } from "#test/support/muster";

const s = new Scratch();
let slurm;
beforeAll(async () => {
  slurm = await startSlurm({ nodes: 2, cpus: 16 });
  Object.assign(s.env, slurm.clientEnv);
});
afterAll(async () => {
  await s.dispose();
  await slurm?.stop();
});

async function start(name, pack, jobs) {
  const cluster = `{ scheduler: slurm, monitor: { period: 1s }, pack: ${pack} }`;
  s.write({ [`${name}.yaml`]: `clusters: { hpc: ${cluster} }\njobs:${jobs}` });
  const { id } = await s.json(["run", `${name}.yaml`, "--detach"]);
  const folder = s.path(s.home, "muster", `${name}_${id}`);
  const submitted = async (states?) => (await slurm.queue(states)).filter((job) => job.name.includes(id));
  return { id, folder, submitted, end: () => s.json(["status", id, "--watch"]) };
}

describe.concurrent("packed jobs", () => {
  test("share an allocation, each task with its own log, exit code, time limit and retry", async () => {
    const { id, folder, submitted, end } = await start(
      "mixed",
      "{ cpus: 4, time: 10m }",
      `
  many: { sweep: 300, run: echo $SLURM_JOB_ID >> task-$MUSTER_TASK_INDEX; echo log $MUSTER_TASK_INDEX }
  flaky: { retry: 2, run: "[ $MUSTER_ATTEMPT = 2 ]" }
  bad: { run: exit 7 }
  slow: { resources: { time: 1s }, run: sleep 600 }
  wide: { needs: [many], resources: { cpus: 8 }, run: echo $SLURM_JOB_ID > wide }
`,
    );
    const { jobs } = await end();
    expect(jobs.many.tasks).toEqual({ succeeded: 300 });
    expect([jobs.flaky, jobs.bad, jobs.slow]).toMatchObject([{ attempts: 2 }, { exitCode: 7 }, { reason: "timeout" }]);
    const ranIn = readdirSync(folder).flatMap((file) => (file.startsWith("task-") ? s.read(folder, file) : []));
    expect([ranIn.length, new Set(ranIn).size]).toEqual([300, 1]);
    expect(s.read(folder, "wide")).not.toBe(ranIn[0]);
    expect((await s.run(["logs", id, "many", "--task", "42"])).stdout).toBe("log 42\n");
    await until(async () => (await submitted("PENDING,RUNNING")).length === 0);
  });

  test("an allocation that runs out of time hands its unfinished tasks to the next", async () => {
    const { folder, end } = await start(
      "relay",
      "{ cpus: 1, time: 1m }",
      `
  long:
    sweep: 2
    run: |
      echo $SLURM_JOB_ID >> allocations
      mkdir first && sleep 600
      true
`,
    );
    const { state, jobs } = await end();
    expect([state, jobs.long.attempts]).toEqual(["succeeded", 2]);
    const [first, ...rest] = s.read(folder, "allocations").trim().split("\n");
    expect(rest).toHaveLength(2);
    expect(rest).not.toContain(first);
  });

  test("an idle allocation is given back while the run goes on, and cancel leaves nothing queued", async () => {
    const { id, submitted } = await start(
      "idle",
      "{ cpus: 2, time: 10m }",
      `
  small: { run: "true" }
  wide: { needs: [small], resources: { cpus: 4 }, run: sleep 600 }
  last: { needs: [wide], run: "true" }
`,
    );
    await until(async () => (await submitted("RUNNING")).map(({ name }) => name.split(".")[0]).join() === "wide");
    expect((await s.json(["cancel", id])).state).toBe("cancelled");
    expect(await submitted("PENDING,RUNNING")).toEqual([]);
  });
});
