import { expect, test } from "vitest";
import { PaperRun } from "#test/support/paper-run";
import { interestIn } from "./interest.ts";

function onSlurm(job, cluster = {}, more = {}) {
  const run = new PaperRun({
    clusters: { hpc: { scheduler: "slurm", ...cluster } },
    jobs: { a: { run: "x", ...job }, ...more },
  });
  const accept = () => {
    const batch = run.batches().at(-1);
    run.receipt(batch);
    return batch;
  };
  return { run, accept, job: () => run.view().jobs.a, sizes: () => run.batches().map(({ tasks }) => tasks.length) };
}

test("a sweep larger than the scheduler's limit is split", () => {
  expect(onSlurm({ sweep: 2500 }).sizes()).toEqual([1001, 1001, 498]);
});

test("max_queued holds tasks back, and lets more in as others end", () => {
  const { run, sizes } = onSlurm({ sweep: 25 }, { max_queued: 10 });
  expect(sizes()).toEqual([10]);
  run.report([0, 1, 2].flatMap((task) => run.endRecords(task)));
  expect(sizes()).toEqual([7, 3]);
});

test("max_parallel holds across arrays", () => {
  const { run } = onSlurm({ sweep: 1003, max_parallel: 4 });
  expect(run.batches()).toMatchObject([{ throttle: 4 }]);
  run.report(Array.from({ length: 998 }, (_, task) => run.endRecords(task)).flat());
  expect(run.batches().map(({ tasks }) => tasks.length)).toEqual([3, 1]);
});

test("partners that become ready together go in as one array, and the watch is told not to wait", () => {
  const { run } = onSlurm({ sweep: 5 }, {}, { b: { each: "a", run: "x" } });
  expect(interestIn(run.snapshot, "hpc").quorum).toBe(1);
  run.report([0, 2, 3].flatMap((task) => run.endRecords(task)));
  expect(run.batches()[1].tasks).toEqual([5, 7, 8]);
});

test("a submit limit halves the array and spends no attempt", () => {
  const { run, sizes, job } = onSlurm({ sweep: 100 });
  run.receipt(run.batches()[0], { outcome: "later", limit: true, message: "QOSMaxSubmitJobPerUserLimit" });
  expect(sizes()).toEqual([50]);
  expect(job().attempts).toBe(1);
});

test("a refusal that names no limit is waited out for an hour, and then fails", () => {
  const { run, job } = onSlurm({});
  const refuse = () => run.receipt(run.batches()[0], { outcome: "later", limit: true, vague: true, message: "policy" });
  refuse();
  expect(job()).toMatchObject({ state: "pending", message: expect.stringContaining("policy") });
  run.now += 3_700_000;
  run.decide();
  refuse();
  expect(job()).toMatchObject({ state: "failed", reason: "refused" });
});

test("a submit with an unknown outcome is adopted when the queue shows it", () => {
  const { run } = onSlurm({});
  const [batch] = run.batches();
  run.receipt(batch, { outcome: "unknown", message: "timed out" });
  run.queue(15, batch, []);
  run.queue(15, batch, [{ state: "waiting", id: "4104" }]);
  expect(run.batches()).toMatchObject([{ number: batch.number, id: "4104" }]);
});

test("one that never shows is withdrawn, and only then sent again as the same attempt", () => {
  const { run } = onSlurm({});
  const [batch] = run.batches();
  run.receipt(batch, { outcome: "unknown", message: "timed out" });
  run.queue(15, batch, []);
  run.queue(15, batch, []);
  expect(run.batches()).toMatchObject([{ number: batch.number, withdrawn: { as: "pending" } }]);
  run.report([{ kind: "done", batch: batch.number, crashed: false }]);
  expect(run.task(0)).toMatchObject({ state: "queued", attempt: 1, batch: batch.number + 1 });
});

test("failed queries change no task, and say since when", () => {
  const { run, accept } = onSlurm({});
  const batch = accept();
  const since = new Date(run.now + 600_000).toISOString();
  for (let n = 0; n < 20; n++) run.queue(600, batch, "Munge encode failed");
  expect(run.task(0)).toMatchObject({ state: "queued", attempt: 1 });
  expect(run.view().clusters.hpc).toMatchObject({ unreachableSince: since, message: "Munge encode failed" });
});

test("an exit record that shows up after its job has left the queue still counts", () => {
  const { run, accept } = onSlurm({});
  const batch = accept();
  run.queue(15, batch, []);
  run.queue(40, batch, []);
  run.report(run.endRecords(0));
  expect(run.view().state).toBe("succeeded");
});

test("a job that vanishes is lost and not a success, and is retried a few times unasked", () => {
  const { run, accept, job } = onSlurm({});
  while (run.batches().length > 0) {
    const batch = accept();
    run.queue(15, batch, [{ state: "completed" }]);
    run.queue(61, batch, []);
  }
  expect(job()).toMatchObject({ state: "failed", reason: "lost", attempts: 4 });
});

test("a waiting task that vanishes from an array that stays was cancelled, and does not come back", () => {
  const { run, accept } = onSlurm({ sweep: 2 });
  const batch = accept();
  for (const seconds of [15, 61]) run.queue(seconds, batch, [{ state: "waiting", positions: [1] }]);
  expect([run.task(0), run.task(1)]).toMatchObject([{ state: "cancelled", attempt: 1 }, { state: "queued" }]);
});

test("retry: 1 means once, even when the node fails", () => {
  const { run, accept, job } = onSlurm({ retry: 1 });
  run.queue(15, accept(), [{ state: "failed", reason: "node-failure" }]);
  expect(job()).toMatchObject({ state: "failed", reason: "node-failure", attempts: 1 });
});

test("a late poll does not revive a task that has ended", () => {
  const { run, accept } = onSlurm({ sweep: 2 });
  const batch = accept();
  run.report(run.endRecords(0, "exit"));
  run.queue(15, batch, [{ state: "running", positions: [0, 1] }]);
  run.report([run.startRecord(0)]);
  expect(run.task(0).state).toBe("failed");
});

test("memory grows only after out-of-memory and time only after a time-out, each up to its ceiling", () => {
  const { run, accept } = onSlurm({
    resources: { memory: "1G", time: "1h" },
    retry: { attempts: 9, memory: "3G", time: "3h" },
  });
  const limits = ["out-of-memory", "preempted", "timeout", "out-of-memory", "timeout"].map((reason) => {
    const batch = accept();
    run.report(run.endRecords(0, "signal", 137));
    run.queue(15, batch, [{ state: "failed", reason }]);
    return [run.task(0).memoryMiB, run.task(0).timeSeconds];
  });
  expect(limits).toEqual([
    [2048, undefined],
    [2048, undefined],
    [2048, 7200],
    [3072, 7200],
    [3072, 10_800],
  ]);
});

test("a job that can never start is taken out of the queue, and fails with the scheduler's reason", () => {
  const { run, accept, job } = onSlurm({});
  const batch = accept();
  run.queue(15, batch, [{ state: "hopeless", message: "PartitionNodeLimit" }]);
  expect(job()).toMatchObject({ state: "queued", message: "PartitionNodeLimit" });
  run.queue(15, batch, [{ state: "hopeless", message: "PartitionNodeLimit" }]);
  run.report([{ kind: "done", batch: batch.number, crashed: false }]);
  expect(job()).toMatchObject({ state: "failed", reason: "refused", message: "PartitionNodeLimit" });
});

test("an order that is not answered is sent again, and one that is, is not", () => {
  const { run, accept } = onSlurm({});
  run.now += 61_000;
  expect(run.decide().orders).toEqual([["hpc", [1]]]);
  accept();
  run.now += 61_000;
  expect(run.decide().orders).toEqual([]);
});

const packed = { clusters: { lab: { scheduler: "slurm", pack: { cpus: 2 } } }, jobs: { a: { run: "x" } } };
const nodeFailed = [{ state: "failed", reason: "node-failure" }];

test("a run ends even if its allocation dies while it is being given back", () => {
  const run = new PaperRun(packed);
  const [allocation] = run.batches();
  run.receipt(allocation);
  run.report([{ kind: "taken", batch: allocation.number, host: "n1" }]);
  run.report([...run.endRecords(0), { kind: "done", batch: run.task(0).batch, crashed: false }]);
  expect(run.batches()).toMatchObject([{ kind: "allocation", withdrawn: { as: "pending" } }]);
  run.queue(15, allocation, nodeFailed);
  run.queue(15, allocation, nodeFailed);
  expect(run.view().state).toBe("succeeded");
});

test("an allocation whose node fails as it starts is asked for again", () => {
  const run = new PaperRun(packed);
  const [allocation] = run.batches();
  run.receipt(allocation);
  run.queue(15, allocation, nodeFailed);
  run.queue(15, allocation, nodeFailed);
  expect(run.task(0).state).toBe("pending");
  expect(run.batches().filter(({ withdrawn }) => !withdrawn)).toMatchObject([{ kind: "allocation" }]);
});
