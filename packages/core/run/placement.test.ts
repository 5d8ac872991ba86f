import fc from "fast-check";
import { expect, test } from "vitest";
import { PaperRun } from "#test/support/paper-run";

const nodesOf = (...cpus) =>
  Object.fromEntries(
    cpus.map((n, at) => [`n${at}`, { cpus: n, memoryMiB: 8, gpus: 0, state: "ready", host: "h", startedAt: 0 }]),
  );
const onNodes = (jobs, ...cpus) => new PaperRun({ jobs }, { nodes: nodesOf(...cpus) });
const links = (run) => run.batches().map(({ tasks }) => tasks.map((task) => `${task}${run.task(task).follows ?? ""}`));

test("a sweep, its partners and their join go to a node as one hand", () => {
  const run = onNodes({ a: { sweep: 2, run: "x" }, b: { each: "a", run: "x" }, c: { needs: ["b"], run: "x" } }, 2);
  expect(links(run)).toEqual([["0", "2previous", "1", "3previous", "4all"]]);
});

test("a chain ends where the graph widens, so that the branches run side by side", () => {
  const run = onNodes({ a: { run: "x" }, b: { needs: ["a"], run: "x" }, c: { needs: ["a"], run: "x" } }, 2);
  expect(links(run)).toEqual([["0"]]);
});

test("a large job that waits is not overtaken by small ones that became ready after it", () => {
  const jobs = {
    held: { run: "x" },
    first: { run: "x" },
    large: { resources: { cpus: 2 }, run: "x" },
    later: { needs: ["first"], sweep: 50, run: "x" },
  };
  const run = onNodes(jobs, 2);
  run.report([...run.endRecords(1), { kind: "free", batch: 1, lane: 1 }]);
  expect(run.view().jobs.later.state).toBe("pending");
  run.report([...run.endRecords(0), { kind: "done", batch: 1, crashed: false }]);
  expect(run.view().jobs.large.state).toBe("queued");
});

const job = fc.record({
  needs: fc.array(fc.nat(), { maxLength: 3 }),
  each: fc.boolean(),
  sweep: fc.constantFrom(1, 1, 1, 3, 9),
  cpus: fc.constantFrom(1, 1, 1, 2),
  maxParallel: fc.constantFrom(undefined, undefined, 2),
  fails: fc.constantFrom(false, false, false, false, true),
});

function workflowOf(specs) {
  const entries = specs.map(({ needs, each, sweep, cpus, maxParallel }, n) => {
    const [first, ...rest] = n === 0 ? [] : [...new Set(needs.map((need) => `j${need % n}`))];
    const graph = each && first ? { each: first, needs: rest } : { sweep, needs: first ? [first, ...rest] : [] };
    return [`j${n}`, { run: "x", resources: { cpus }, ...graph, ...(maxParallel && { max_parallel: maxParallel }) }];
  });
  return Object.fromEntries(entries);
}

test("in any graph each task runs at most once and after its needs, none is lost, and no node is oversubscribed", () => {
  const sizes = fc.array(fc.integer({ min: 2, max: 4 }), { minLength: 1, maxLength: 3 });
  const property = fc.property(
    fc.array(job, { minLength: 1, maxLength: 10 }),
    sizes,
    fc.infiniteStream(fc.nat(20)),
    (specs, cpus, dice) => {
      const run = onNodes(workflowOf(specs), ...cpus);
      const { jobs } = run.snapshot.plan;
      const tasksOf = ({ firstTask, taskCount }) => Array.from({ length: taskCount }, (_, n) => firstTask + n);
      const jobOf = (task) => jobs.find((one) => tasksOf(one).includes(task));
      const needsOf = (task) => {
        const { needs, each, firstTask } = jobOf(task);
        return [
          ...needs.flatMap((n) => tasksOf(jobs[n])),
          ...(each === undefined ? [] : [jobs[each].firstTask + task - firstTask]),
        ];
      };
      const outcomes = new Map();

      while (run.view().state === "running") {
        const hands = run.batches();
        for (const [name, node] of Object.entries(run.cluster.nodes)) {
          const slots = hands.flatMap(({ lanes }) => lanes.flat()).filter((slot) => slot.node === name);
          expect(slots.reduce((total, slot) => total + slot.cpus, 0)).toBeLessThanOrEqual(node.cpus);
        }
        // One worker gets through some of its hand. Only a link makes it wait for a task that it holds.
        const hand = hands[dice.next().value % hands.length];
        const records = [];
        const before = new Set([...outcomes.keys()]);
        let chain = [];
        for (const [position, task] of hand.tasks.slice(0, 1 + dice.next().value).entries()) {
          const { follows } = run.task(task);
          chain = follows === "all" ? hand.tasks.slice(0, position) : follows ? chain : [];
          if (chain.every((earlier) => outcomes.get(earlier))) {
            expect(outcomes.has(task)).toBe(false);
            expect(
              needsOf(task).filter((need) => !outcomes.get(need) || !(before.has(need) || chain.includes(need))),
            ).toEqual([]);
            outcomes.set(task, !(specs[Number(jobOf(task).name.slice(1))].fails && task % 2 === 0));
            records.push(...run.endRecords(task, outcomes.get(task) ? "success" : "exit"));
          }
          chain = [...chain, task];
        }
        run.report([...records, { kind: "done", batch: hand.number, crashed: false }]);
      }

      for (const task of jobs.flatMap(tasksOf)) {
        const due = needsOf(task).every((need) => outcomes.get(need));
        expect(run.task(task).state).toBe(due ? (outcomes.get(task) ? "succeeded" : "failed") : "skipped");
      }
    },
  );
  fc.assert(property, { seed: 3, numRuns: 150 });
});
