import fc from "fast-check";
import { expect, test } from "vitest";
import { taskTotal } from "../plan.ts";
import { compile } from "../workflow/compile.ts";
import { walk } from "./graph.ts";
import { newRun } from "./state.ts";
import { hasEnded, Tasks } from "./tasks.ts";

const shapes = fc.array(
  fc.record({
    link: fc.constantFrom("needs", "needs", "each", "none"),
    to: fc.nat(),
    when: fc.constantFrom("success", "success", "failure", "always"),
  }),
  { maxLength: 12 },
);
const states = fc.constantFrom("succeeded", "succeeded", "succeeded", "failed", "running", "pending", "stop");

function planOf(links) {
  const jobs = { j0: { sweep: 2, run: "x" } };
  for (const [n, { link, to, when }] of links.entries()) {
    const own = { needs: { needs: [`j${to % (n + 1)}`], when }, each: { each: "j0", when }, none: {} };
    jobs[`j${n + 1}`] = { ...own[link], run: "x" };
  }
  return compile({ workflow: { jobs } }).plan;
}

test("a walk that visits only what has changed finds what a whole walk would", () => {
  const property = fc.property(shapes, fc.array(fc.tuple(fc.nat(), states), { size: "medium" }), (links, changes) => {
    const plan = planOf(links);
    const run = newRun(plan, { id: "a", startedBy: "a", simulated: false, createdAt: 0 });
    const tasks = new Tasks(taskTotal(plan));
    for (const [now, [pick, state]] of changes.entries()) {
      const number = pick % tasks.count;
      if (state === "stop") run.stop ??= { cause: pick % 2 ? "failure" : "cancel", message: "" };
      else if (!hasEnded(tasks.get(number))) tasks.update(number, { state, endedAt: now });
      const all = (some) => Array.from({ length: some.count }, (_, n) => some.get(n));
      const fresh = new Tasks(tasks.count, [all(tasks)]);
      expect(walk({ plan, run, tasks }, now)).toEqual(walk({ plan, run, tasks: fresh }, now));
      expect(all(tasks)).toEqual(all(fresh));
    }
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});
