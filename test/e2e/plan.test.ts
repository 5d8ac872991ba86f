import { expect, test } from "vitest";
import { scratch } from "#test/support/muster";

test("plan shows scripts, the submit and a timeline, and starts neither a stack nor a job", async () => {
  const s = scratch({
    "w.yaml": `
clusters: { campus: { scheduler: slurm, ssh: login.invalid }, burst: { provision: { count: 1, instance_type: c7i.large } } }
jobs:
  mesh: { cluster: campus, run: make mesh, resources: { time: 30m, partition: short } }
  solve: { cluster: burst, needs: [mesh], sweep: 8, run: solver, resources: { time: 1h } }`,
  });
  const { code, stdout } = await s.run(["plan", "w.yaml"]);
  expect(code).toBe(0);
  for (const text of ["\nmake mesh\n", "short", "mesh → solve", "4.00 on burst (2 nodes)"])
    expect(stdout).toContain(text);
  expect(stdout).toMatch(/^Predicted time +2h 30m$/m);
  expect(await s.json(["stack", "status"])).toMatchObject({ running: false });
});

test("plan goes by the last real run's times, unless told not to", async () => {
  const s = scratch({ "w.yaml": "jobs: { a: { run: sleep 0.2, resources: { time: 1h } } }" });
  await s.run(["run", "w.yaml"]);
  await s.run(["run", "w.yaml", "--simulate"]);
  const { a } = (await s.json(["plan", "w.yaml"])).jobs;
  expect(a.source).toBe("last run");
  expect(a.taskSeconds).toBeGreaterThanOrEqual(0.2);
  expect((await s.json(["plan", "w.yaml", "--no-history"])).jobs.a).toMatchObject({ taskSeconds: 3600 });
});
