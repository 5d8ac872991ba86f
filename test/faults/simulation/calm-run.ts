import { expect, onTestFinished } from "vitest";
import { application } from "#local/application";
import { planOf } from "#test/support/workflow";
import { day, hour, minute } from "./clock.ts";
import { checkRun, leftovers } from "./invariants.ts";
import { type Setting, World } from "./world.ts";

/** A month has 43,200 ticks, which take minutes to simulate. This lets one in sixty through. */
export const hourlyTick = {
  ...application,
  async load(name) {
    const isDue = !application.topology.everyMinute.includes(name) || Date.now() % hour === 30 * minute;
    return isDue ? application.load(name) : async () => {};
  },
};

/** Starts a workflow in a world without faults. `finish` runs it to its end, and checks the invariants. */
export function calmRun(workflow: object, setting?: Setting) {
  const world = new World(1, setting);
  onTestFinished(() => world.dispose());
  world.submit(workflow);
  async function finish() {
    await world.until(() => world.history.haveEnded(1) && leftovers(world).next().done, 40 * day);
    const [stored] = world.history.runs.values();
    expect(stored.run.state).toBe("succeeded");
    expect([...world.history.violations, ...checkRun(world, planOf(workflow), stored)]).toEqual([]);
    return { ...stored, ...world.stack.counters };
  }
  return { world, finish };
}
