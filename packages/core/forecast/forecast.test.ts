import { expect, test } from "vitest";
import { onDemand } from "#test/support/on-demand";
import { planOf } from "#test/support/workflow";
import { forecast } from "./forecast.ts";

const size = { cpus: 4, memoryMiB: 8192, gpus: 0 };

function predict(workflow, lastRun = [], boot = 0) {
  const assume = { roundTrip: 0, queue: 0, boot, sizesOf: () => ({ head: size, worker: size }) };
  const { jobs, ...rest } = forecast(planOf(workflow), lastRun, assume);
  return { ...rest, ...Object.fromEntries(jobs.map((job) => [job.name, job])) };
}

const job = (time, rest = {}, resources = {}) => ({ run: "true", resources: { time, ...resources }, ...rest });

function took(job, count, seconds) {
  const times = { startedAt: new Date(0).toISOString(), endedAt: new Date(seconds * 1000).toISOString() };
  return Array.from({ length: count }, (_, index) => ({ job, index, state: "succeeded", ...times }));
}

test("the timeline follows needs and free CPUs, and the critical path is the longest wait", () => {
  const jobs = {
    a: job("1m"),
    quick: job("1m", { needs: ["a"] }),
    wide: job("2m", { needs: ["a"], sweep: 4 }, { cpus: 3 }),
    z: job("1m", { needs: ["quick", "wide"] }),
  };
  expect(predict({ jobs })).toMatchObject({
    seconds: 600,
    criticalPath: ["a", "wide", "z"],
    quick: { startSeconds: 60, endSeconds: 120 },
    wide: { startSeconds: 60, endSeconds: 540, source: "time limit" },
  });
});

test("node-hours count the boot, and only the workers that would be launched", () => {
  const workflow = onDemand({ count: 9, min_count: 0 }, { a: job("1h", { sweep: 3 }, { cpus: 4 }) });
  const { a, clusters, seconds } = predict(workflow, [], 360_000);
  expect(a.nodes).toEqual(["c", "c-dy-1", "c-dy-2"]);
  expect(seconds).toBe(3600 + 720);
  expect(clusters).toEqual([{ cluster: "c", nodes: 3, nodeHours: expect.closeTo(1.2 + 2 * 1.1) }]);
});

test("it foresees a job that fits no node, and a chain that outlasts its cluster", () => {
  const jobs = { huge: job("1m", {}, { cpus: 5 }), a: job("2h"), b: job("2h", { needs: ["a"] }) };
  const { huge, a, b } = predict(onDemand({ max_lifetime: "3h" }, jobs));
  expect([huge.problem, a.problem, b.problem]).toEqual([
    expect.stringContaining("It needs 1 node of 5 CPUs"),
    undefined,
    expect.stringContaining("max_lifetime of 3h"),
  ]);
});

test("pack is suggested where many queued tasks were short in the last run, and only there", () => {
  const on = (cluster) => ({ clusters: { campus: cluster }, jobs: { a: job("10m", { sweep: 50 }) } });
  const slurm = { scheduler: "slurm" };
  expect(predict(on(slurm), took("a", 50, 2))).toMatchObject({
    seconds: 2,
    advice: [expect.stringMatching(/^50 tasks on campus .* pack:/)],
  });
  expect(predict(on(slurm)).advice).toEqual([]);
  expect(predict(on(slurm), took("a", 50, 300)).advice).toEqual([]);
  expect(predict(on({}), took("a", 50, 2)).advice).toEqual([]);
  expect(predict(on({ ...slurm, pack: { cpus: 10 } }), took("a", 50, 2))).toMatchObject({ seconds: 10, advice: [] });
});

test("10,000 tasks are spread over 100 nodes", () => {
  const { a, seconds } = predict(onDemand({ count: 99 }, { a: job("1m", { sweep: 10_000 }) }));
  expect([a.nodes.length, seconds]).toEqual([100, 25 * 60]);
});
