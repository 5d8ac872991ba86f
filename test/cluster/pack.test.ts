import { readdirSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { until } from "./labs/lab.ts";
import { startPbs } from "./labs/pbs.ts";
import { startSite } from "./labs/site.ts";

const sites = {
  slurm: await startSite(),
  pbs: await startSite({ scheduler: "pbs", lab: startPbs("pbs") }),
  torque: await startSite({ scheduler: "torque", lab: startPbs("torque") }),
};
afterAll(() => Promise.all(Object.values(sites).map((site) => site.stop())));

const allocation = "$SLURM_JOB_ID$PBS_JOBID";

describe.concurrent("packed jobs", () => {
  test.each(["slurm", "pbs"])("that outlast an allocation on %s are handed to the next", async (scheduler) => {
    const code = `echo ${allocation} >>allocations; ! mkdir first || sleep 600`;
    const run = await sites[scheduler].run({
      cluster: { pack: { cpus: 1, time: "1m" } },
      jobs: { long: { sweep: 2, run: code } },
    });
    expect(run.jobs.long).toMatchObject({ state: "succeeded", attempts: 2 });
    const [first, ...rest] = run.read("allocations").trim().split("\n");
    expect(rest).toHaveLength(2);
    expect(rest).not.toContain(first);
  });

  test.each(Object.keys(sites))(
    "share an allocation on %s, each task with its own log, exit code, time limit and retry",
    async (scheduler) => {
      const run = await sites[scheduler].run({
        cluster: { pack: { cpus: 4, time: "10m" } },
        jobs: {
          many: { sweep: 100, run: `echo ${allocation} >>task-$MUSTER_TASK_INDEX; echo log $MUSTER_TASK_INDEX` },
          flaky: { retry: 2, run: "[ $MUSTER_ATTEMPT = 2 ]" },
          bad: { run: "exit 7" },
          slow: { resources: { time: "1s" }, run: "sleep 600" },
          wide: { needs: ["many"], resources: { cpus: 8 }, run: `echo ${allocation} >wide` },
        },
      });
      expect(run.jobs).toMatchObject({
        many: { tasks: { succeeded: 100 } },
        flaky: { attempts: 2 },
        bad: { exitCode: 7 },
        slow: { reason: "timeout" },
      });
      const ranIn = readdirSync(run.workdir).flatMap((file) => (file.startsWith("task-") ? run.read(file) : []));
      expect([ranIn.length, new Set(ranIn).size]).toEqual([100, 1]);
      expect(run.read("wide")).not.toBe(ranIn[0]);
      expect(await run.log("many", "--task", "42")).toBe("log 42\n");
      await until(async () => (await run.queued()).length === 0);
    },
  );

  test.each(Object.keys(sites))(
    "give an idle allocation back on %s while the run goes on, and cancel leaves nothing queued",
    async (scheduler) => {
      const { muster, start } = sites[scheduler];
      const { id, queued } = await start({
        cluster: { pack: { cpus: 2, time: "10m" } },
        jobs: {
          small: { run: "true" },
          wide: { needs: ["small"], resources: { cpus: 4 }, run: "sleep 600" },
          last: { needs: ["wide"], run: "true" },
        },
      });
      await until(async () => (await queued()).map(({ name }) => name.split(".")[0]).join() === "wide", 120_000);
      expect((await muster.json(["cancel", id])).state).toBe("cancelled");
      expect(await queued()).toEqual([]);
    },
  );
});
