import { expect, onTestFinished, test, vi } from "vitest";
import { application } from "#local/application";
import { Ledger } from "./model/ledger.ts";
import { runSchedule } from "./simulation/schedule.ts";
import { work } from "./simulation/workflows.ts";

/** The first seed at which the simulation reports this. */
async function firstToReport(violation: RegExp, setting) {
  for (let seed = 1; seed <= 200; seed++) {
    if ((await runSchedule(seed, setting)).violations.some((text) => violation.test(text))) return seed;
  }
  throw new Error(`No schedule reported ${violation}.`);
}

const expectSound = async (seed: number, setting = {}) =>
  expect((await runSchedule(seed, setting)).violations).toEqual([]);

test("a seed gives the same events every time", async () => {
  for (const seed of [1, 2, 4]) expect((await runSchedule(seed)).trace).toEqual((await runSchedule(seed)).trace);
});

test("without the node's receipt, an attempt is caught running twice", async () => {
  const claim = vi.spyOn(Ledger.prototype, "claim").mockImplementation((batch, process) => {
    batch.claim = process;
    return true;
  });
  onTestFinished(() => claim.mockRestore());
  const seed = await firstToReport(/ran twice/, {});
  claim.mockRestore();
  await expectSound(seed);
});

test("without the condition on a run's write, a state is caught moving back", async () => {
  const onCall = ({ input }) => {
    if (input.ExpressionAttributeValues?.[":document"]) input.ConditionExpression += " OR attribute_exists(pk)";
  };
  await expectSound(await firstToReport(/only move forward, but (task|cluster)/, { onCall }));
});

test("without the sweeper, a node is caught outliving its run", async () => {
  const { topology } = application;
  const everyMinute = topology.everyMinute.filter((name) => name !== "fleet/sweep");
  const workflow = {
    clusters: { burst: { provision: { instance_type: "c7i.large" } } },
    jobs: { a: { run: work(1) } },
  };
  const setting = { workflow, only: "launch replies lost" };
  const unswept = { ...setting, application: { ...application, topology: { ...topology, everyMinute } } };
  await expectSound(await firstToReport(/outlived its run/, unswept), setting);
});
