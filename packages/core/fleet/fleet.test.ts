import fc from "fast-check";
import { expect, test } from "vitest";
import { onDemand } from "#test/support/on-demand";
import { PaperRun } from "#test/support/paper-run";
import { loseNode } from "../run/batches.ts";
import { numbered } from "../run/state.ts";
import { markReady, recordBoot, recordRefusal } from "./boot.ts";
import { layOut, loseInstance, nodesIn } from "./nodes.ts";

const size = { cpus: 4, memoryMiB: 8192, gpus: 1 };
const preempted = { reason: "preempted", message: "EC2 took it back." };

/** An open cluster whose head takes no tasks. The test plays EC2, where an instance's id is its node's name. */
class PaperFleet extends PaperRun {
  constructor(provision, jobs) {
    super(onDemand({ head_instance_type: "t3.small", ...provision }, jobs), { phase: "opening" });
    layOut(this.snapshot.run, this.snapshot.plan.clusters.c, { head: size, worker: size }, this.now);
    this.cluster.phase = "open";
    this.finishChores();
  }

  chores = () => numbered(this.snapshot.run.chores).map(([number, chore]) => ({ number, ...chore }));
  workers = () => nodesIn(this.cluster, "ready").flatMap(([name]) => (name === "c" ? [] : name));

  finishChores() {
    for (const [name, node] of nodesIn(this.cluster, "starting")) markReady(Object.assign(node, { instanceId: name }));
    for (const [name, { lost }] of nodesIn(this.cluster, "stopping"))
      loseNode(this.snapshot, this.cluster, name, this.now, lost);
    this.snapshot.run.chores = {};
    return this.decide();
  }

  finish(hand) {
    const done = { kind: "done", batch: hand.number, crashed: false };
    this.report([...hand.tasks.flatMap((task) => this.endRecords(task)), done]);
  }

  later(seconds) {
    this.now += seconds * 1000;
    return this.decide();
  }
}

const sweep = (count, resources) => ({ run: "true", sweep: count, resources });

test("only as many workers start as the waiting tasks would fill", () => {
  const run = new PaperFleet({ count: 8, min_count: 1 }, { a: sweep(6, { cpus: 2 }) });
  expect(run.chores()).toMatchObject([{ action: "grow", nodes: ["c-dy-1", "c-dy-2"] }]);
  expect(run.decide().chores).toEqual([]);
});

test("an idle worker stops after idle_timeout, unless it is static", () => {
  const jobs = { a: sweep(3, { cpus: 4 }), b: { run: "true", needs: ["a"], resources: { gpus: 1 } } };
  const run = new PaperFleet({ count: 3, min_count: 2, idle_timeout: "5m" }, jobs);
  run.finishChores();
  for (const hand of run.batches()) run.finish(hand);
  run.later(299);
  expect(run.chores()).toEqual([]);
  run.later(1);
  expect(run.chores()).toMatchObject([{ action: "shrink", nodes: ["c-dy-1"] }]);
});

test("a job that no node could ever hold is refused at once, and nothing is launched for it", () => {
  const run = new PaperFleet({ count: 4, min_count: 0 }, { a: sweep(1, { cpus: 5 }) });
  expect(run.view().jobs.a).toMatchObject({ reason: "refused", message: expect.stringContaining("4 nodes of 4 CPUs") });
  expect(Object.keys(run.cluster.nodes)).toEqual(["c"]);
});

test("a dead worker is replaced without waiting for a tick", () => {
  const run = new PaperFleet({ count: 1 }, { a: sweep(1) });
  loseInstance(run.snapshot, "c", "c-st-1", preempted, run.now);
  expect(run.decide().chores).toEqual([run.chores()[0].number]);
});

test("a head that the teardown has terminated is not reported as lost", () => {
  const run = new PaperFleet({ count: 1 }, { a: sweep(1) });
  run.cluster.fleet.headLost = true;
  loseInstance(run.snapshot, "c", "c", preempted, run.now);
  expect(run.view().clusters.c.message).toBeUndefined();
});

test("a job that exits because one of its nodes was taken back keeps its attempts", () => {
  const run = new PaperFleet({ count: 2 }, { a: sweep(1, { nodes: 2 }) });
  loseInstance(run.snapshot, "c", "c-st-2", preempted, run.now);
  run.report(run.endRecords(0, "exit"));
  expect(run.task(0)).toMatchObject({ state: "pending", attempt: 2, after: "preempted", spent: undefined });
});

test("a refused launch is tried again later and smaller, and then the cluster makes do with what it has", () => {
  const run = new PaperFleet({ count: 9, min_count: 1 }, { a: sweep(100, { cpus: 4 }) });
  const asked = [];
  for (let minute = 0; minute < 60; minute++) {
    for (const { number, nodes } of run.chores()) {
      asked.push([minute, nodes.length]);
      recordRefusal(run.snapshot, number, "No capacity.", run.now);
    }
    run.later(60);
  }
  expect(asked.join(" ")).toBe("0,8 1,4 3,2 7,1");
  expect(run.view()).toMatchObject({
    state: "running",
    clusters: { c: { message: expect.stringMatching(/^Gave up/) } },
  });
});

test("a worker that is silent for 15 minutes is given up, but not one that is in its setup", () => {
  const run = new PaperFleet({ count: 2, min_count: 0 }, { a: sweep(2, { cpus: 4 }) });
  for (const [name, node] of nodesIn(run.cluster, "starting")) node.instanceId = name;
  const hear = (status, minutes) => {
    const report = { statuses: new Map([["c-dy-1", status]]), failure: "" };
    return recordBoot(run.snapshot, run.chores()[0].number, report, run.now + minutes * 60_000).map(([name]) => name);
  };
  expect([hear("joining", 14), hear("joining", 40), hear("ready", 41)]).toEqual([[], [], ["c-dy-2"]]);
  expect(run.cluster.message).toContain("did not come up within 15 minutes");
});

test("jobs stop ten minutes before the nodes' deadline, which leaves time to save their logs", () => {
  const run = new PaperFleet({ count: 1, max_lifetime: "2h" }, { a: sweep(1) });
  run.report([run.startRecord(0)]);
  expect(run.decide().wakeAt).toBe(run.now + 110 * 60_000);
  run.later(110 * 60);
  expect(run.view().jobs.a).toMatchObject({ state: "failed", message: expect.stringContaining("max_lifetime of 2h") });
});

test("whatever the jobs and the order of events, every task succeeds once, and no node is oversubscribed", () => {
  const resources = fc.record({ nodes: fc.integer({ min: 1, max: 3 }), cpus: fc.integer({ min: 1, max: 4 }) });
  const jobs = fc.array(fc.tuple(fc.integer({ min: 1, max: 6 }), resources), { minLength: 1, maxLength: 4 });
  const property = fc.property(jobs, fc.nat(3), fc.infiniteStream(fc.nat()), (shapes, least, dice) => {
    const named = Object.fromEntries(shapes.map(([count, resources], n) => [`j${n}`, sweep(count, resources)]));
    const run = new PaperFleet({ count: 3, min_count: least }, named);
    const ran = [];
    for (let turn = 0, losses = 0; run.view().state === "running" && turn < 2000; turn++) {
      const [roll, pick] = [dice.next().value % 5, (items) => items[dice.next().value % items.length]];
      const [hand, worker] = [pick(run.batches()), pick(run.workers())];
      if (roll === 0) run.later(200);
      else if (roll === 1 && worker && losses++ < 2) loseInstance(run.snapshot, "c", worker, preempted, run.now);
      else if (roll === 2 || !hand) run.finishChores();
      else if (hand.withdrawn) run.report([{ kind: "done", batch: hand.number, crashed: false }]);
      else {
        ran.push(...hand.tasks);
        run.finish(hand);
      }
      const slots = run.batches().flatMap(({ lanes }) => lanes.flat());
      const used = (name) => slots.reduce((sum, { node, cpus }) => sum + (node === name ? cpus : 0), 0);
      expect(run.workers().filter((name) => used(name) > size.cpus)).toEqual([]);
      expect(run.workers().length).toBeLessThanOrEqual(3);
    }
    expect(run.view().state).toBe("succeeded");
    expect(ran.sort((a, b) => a - b)).toEqual([...Array(run.snapshot.tasks.count).keys()]);
  });
  fc.assert(property, { seed: 5, numRuns: 40 });
});
