import { expect, test } from "vitest";
import { PaperRun } from "#test/support/paper-run";
import { wantsOf } from "../results/wants.ts";
import { endDelivery } from "./deliveries.ts";
import { numbered } from "./state.ts";

const minute = 60_000;

/** A provisioned cluster with an hour to live, on which `make` has succeeded and `long` is running. */
function halfway() {
  const clusters = { cloud: { provision: { count: 0, max_lifetime: "1h" } } };
  const jobs = { make: { run: "x", outputs: ["a"] }, long: { run: "x", outputs: ["checkpoint"] } };
  const head = { state: "ready", host: "head", cpus: 2, memoryMiB: 1024, gpus: 0, startedAt: 0 };
  const fleet = { deadline: 1_800_000_000_000 + 60 * minute, failures: 0 };
  const paper = new PaperRun({ clusters, jobs }, { workdir: "/run", fleet, nodes: { cloud: head } });
  paper.report([...paper.endRecords(0), paper.startRecord(1)]);
  const chores = () => numbered(paper.snapshot.run.chores);
  return Object.assign(paper, {
    actions: () => chores().map(([, { action }]) => action),
    after(minutes) {
      paper.now += minutes * minute;
      return paper.decide();
    },
    endChore(error?) {
      endDelivery(paper.snapshot, chores()[0][0], error, paper.now);
      return paper.decide();
    },
  });
}

test("outputs leave a provisioned cluster ten minutes after their task, and again later if that fails", () => {
  const paper = halfway();
  paper.after(9);
  expect(paper.actions()).toEqual([]);
  paper.after(1);
  expect(paper.actions()).toEqual(["store"]);
  paper.endChore("No route.");
  expect(paper.actions()).toEqual([]);
  paper.after(10);
  paper.endChore();
  expect(paper.task(0).delivered).toEqual(["stored"]);
});

test("ahead of the deadline everything is saved, a cut-off task's checkpoint too, and only then do the nodes go", () => {
  const paper = halfway();
  paper.after(54);
  expect(Object.values(paper.snapshot.run.chores)).toMatchObject([{ action: "save", tasks: [[0, 1]] }]);
  paper.endChore();
  expect([paper.cluster.phase, paper.view().jobs.make.state]).toEqual(["closed", "succeeded"]);
});

test("while saving fails the nodes are kept, up to their lifetime, and then the loss fails the job", () => {
  const paper = halfway();
  paper.after(54);
  expect(paper.endChore("No route.").wakeAt).toBe(paper.now + minute);
  expect(paper.view().clusters.cloud).toMatchObject({ state: "open", message: expect.stringContaining("No route.") });
  paper.after(1);
  expect(paper.actions()).toEqual(["save"]);
  paper.endChore("No route.");
  paper.after(5);
  expect(paper.view()).toMatchObject({ state: "failed", jobs: { make: { state: "failed", reason: "publish" } } });
});

test.each([
  ["~/muster", []],
  ["~/other", ["store"]],
])("a dependant on another cluster of this machine, in %s, needs the chores %j", (base_dir, actions) => {
  const clusters = { queue: { scheduler: "slurm", base_dir: "~/muster" }, login: { base_dir } };
  const jobs = {
    make: { cluster: "queue", run: "x", outputs: ["a"] },
    use: { cluster: "login", needs: ["make"], run: "x" },
  };
  const paper = new PaperRun({ clusters, jobs });
  paper.report(paper.endRecords(0));
  const chores = Object.values(paper.snapshot.run.chores).map(({ action }) => action);
  expect(chores.filter((action) => action === "store")).toEqual(actions);
});

test("the last save leaves out what has been published beyond the cluster", () => {
  const publish = [
    { path: "far", to: "s3://results" },
    { path: "near", to: "~/results" },
  ];
  const { snapshot } = new PaperRun({
    clusters: { lab: { scheduler: "slurm" } },
    jobs: { make: { run: "x", publish } },
  });
  const saved = () => wantsOf(snapshot, { action: "save", tasks: [[0, 0]] }).filter(({ tasks }) => tasks.length > 0);
  expect(saved().map(({ pattern }) => pattern)).toEqual(["far", "near"]);
  snapshot.tasks.update(0, { delivered: ["published"] });
  expect(saved().map(({ pattern }) => pattern)).toEqual(["near"]);
});
