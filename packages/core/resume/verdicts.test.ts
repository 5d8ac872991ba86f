import fc from "fast-check";
import { expect, test } from "vitest";
import { compiled } from "#test/support/workflow";
import { taskTotal } from "../plan.ts";
import { newRun } from "../run/state.ts";
import { Tasks } from "../run/tasks.ts";
import { nextGeneration } from "./generation.ts";
import { judge, summarise } from "./verdicts.ts";

const planOf = (workflow, digests?) =>
  compiled(workflow, { upload: digests && { archive: "uploads/a", digests } }).plan;

/** A run that has ended, whose tasks succeeded but for those in `ends`, by number. */
function ended(plan, ends = {}) {
  const tasks = new Tasks(taskTotal(plan));
  for (let n = 0; n < tasks.count; n++) tasks.set(n, { state: "succeeded", attempt: 1, node: `was ${n}`, ...ends[n] });
  return { plan, tasks, run: newRun(plan, { id: "r", startedBy: "", simulated: false, createdAt: 0 }) };
}

const wishes = { keep: [], redo: [], isGone: () => false };

function redone(snapshot, plan = snapshot.plan, more = {}) {
  const { redo } = summarise(plan, judge(snapshot, plan, { ...wishes, ...more }));
  return redo.map(({ job, tasks, cause, detail }) => [job, tasks, cause, detail ?? []].flat().join(" "));
}

const chain = (a = {}, b = {}, top = {}) => ({
  ...top,
  jobs: { a: { run: "a", ...a }, b: { run: "b", needs: ["a"], ...b }, c: { run: "c" } },
});

test.each([
  ["code", { run: "other" }, ["a 1 definition run", "b 1 upstream a"]],
  ["a variable", { env: { X: "1" } }, ["a 1 definition env", "b 1 upstream a"]],
  ["limits", { resources: { memory: "1G", time: "1h" }, retry: 3, max_parallel: 1 }, []],
  ["where results go", { publish: [{ path: "x", to: "/data" }] }, ["a 1 publish it changed"]],
])("a change of %s", (_, change, expected) => {
  expect(redone(ended(planOf(chain())), planOf(chain(change)))).toEqual(expected);
});

test("a changed input reaches every job, and an added one none", () => {
  const before = ended(planOf(chain({}, {}, { inputs: { x: "1" } })));
  expect(redone(before, planOf(chain({}, {}, { inputs: { x: "2" } })))).toHaveLength(3);
  expect(redone(before, planOf(chain({}, {}, { inputs: { x: "1", y: "2" } })))).toEqual([]);
});

test("a changed file reaches the jobs that list it, and an added one spares a sweep", () => {
  const workflow = {
    jobs: { one: { run: "a", files: ["d"] }, many: { run: "b", files: ["d"], sweep: 2 }, c: { run: "c" } },
  };
  const before = ended(planOf(workflow, { "d/x": "1" }));
  expect(redone(before, planOf(workflow, { "d/x": "2" }))).toEqual(["one 1 file d/x", "many 2 file d/x"]);
  expect(redone(before, planOf(workflow, { "d/x": "1", "d/y": "1" }))).toEqual(["one 1 file d/y"]);
});

test("--keep spares only what succeeded, and --redo reaches dependants", () => {
  const before = ended(planOf(chain({ sweep: 3 })), { 1: { state: "failed", reason: "exit" } });
  const mended = planOf(chain({ sweep: 3, run: "mended" }));
  expect(redone(before, mended, { keep: ["a"] })).toEqual(["a 1 failed exit", "b 1 upstream a"]);
  expect(redone(ended(planOf(chain())), undefined, { redo: ["a"] })).toEqual(["a 1 asked", "b 1 upstream a"]);
  expect(() => redone(before, mended, { keep: ["x"] })).toThrow('no job named "x"');
});

test("a handler that was not needed stays skipped until what it watches runs again", () => {
  const before = ended(planOf(chain({}, { when: "failure" })), { 1: { state: "skipped" } });
  expect(redone(before)).toEqual([]);
  expect(redone(before, undefined, { isGone: (number) => number === 0 })).toEqual(["a 1 gone", "b 1 upstream a"]);
});

test("a sweep that loses a row is gathered again, and one that divides work by its size runs whole", () => {
  expect(redone(ended(planOf(chain({ sweep: 3 }))), planOf(chain({ sweep: 2 })))).toEqual(["b 1 upstream a"]);
  const shards = (sweep) => planOf({ jobs: { a: { sweep, run: "split $MUSTER_TASK_COUNT" } } });
  expect(redone(ended(shards(2)), shards(3))).toEqual(["a 2 definition sweep", "a 1 new"]);
});

test("a task keeps its result wherever its row and columns move", () => {
  const rows = fc.uniqueArray(fc.tuple(fc.constantFrom("1", "01", "a"), fc.constantFrom("1", "b")), {
    minLength: 1,
    maxLength: 5,
    selector: String,
  });
  const swept = (sweep) => planOf({ jobs: { a: { run: "a", dir: "d${{ sweep.x }}", sweep } } });
  const property = fc.property(rows, rows, (was, is) => {
    const snapshot = ended(swept(was.map(([x, y]) => ({ x, y }))));
    const plan = swept(is.map(([x, y]) => ({ y, x })));
    nextGeneration(snapshot, { plan, verdicts: judge(snapshot, plan, wishes), folders: {}, key: "", now: 0 });
    for (const [number, row] of is.entries()) {
      const old = was.map(String).indexOf(String(row));
      expect(snapshot.tasks.get(number)).toMatchObject(old < 0 ? { state: "pending" } : { node: `was ${old}` });
    }
  });
  fc.assert(property, { seed: 6, numRuns: 50 });
});
