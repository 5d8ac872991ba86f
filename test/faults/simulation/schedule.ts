import { planOf } from "#test/support/workflow";
import { Dice, hour, minute, sleep } from "./clock.ts";
import { unleashDisasters } from "./disasters.ts";
import type { Fault } from "./faults.ts";
import { checkRun, leftovers } from "./invariants.ts";
import { drawWorkflow } from "./workflows.ts";
import { type Setting, World } from "./world.ts";

/** Runs one or two workflows under the faults that follow from a seed. Gives the invariants that were broken. */
export async function runSchedule(seed: number, setting: Setting & { workflow?: object; only?: Fault } = {}) {
  const dice = new Dice(`workflows ${seed}`);
  const workflows = Array.from({ length: dice.chance(0.15) ? 2 : 1 }, () => setting.workflow ?? drawWorkflow(dice));
  const world = new World(seed, setting);
  const { faults, history, fleet } = world;
  try {
    faults.draw(setting.only);
    faults.log(JSON.stringify(workflows));
    unleashDisasters(world);
    const plans = new Map();
    for (const [n, workflow] of workflows.entries()) {
      const submitted = sleep(n * dice.scale(1, minute)).then(() => world.submit(workflow, `key-${n}`));
      submitted.then((id) => plans.set(id, planOf(workflow)));
    }

    const { violations } = history;
    const haveEnded = () => plans.size === workflows.length && history.haveEnded(workflows.length);
    if (await world.until(() => haveEnded() || violations.length > 0, 2 * hour)) {
      await world.until(() => leftovers(world).next().done, 20 * minute);
      violations.push(...leftovers(world));
      for (const [id, plan] of plans) violations.push(...checkRun(world, plan, history.runs.get(id)));
    } else violations.push("A run did not end.");
    if ([...fleet.all.values()].some(({ isHead, spot }) => isHead && spot))
      violations.push("A head is a spot instance.");
    faults.log(JSON.stringify([...history.runs.values()]));
    return { violations, struck: faults.struck, trace: faults.trace };
  } finally {
    world.dispose();
  }
}
