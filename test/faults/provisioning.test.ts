import { DescribePlacementGroupsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { describe, expect, test } from "vitest";
import { ServiceError } from "#local/wire";
import { Fleet } from "#test/support/fleet";
import { onDemand } from "#test/support/on-demand";

/** It opens with a head and a worker, grows by one for `wide`, shrinks again while `last` waits for that, and closes. */
const workflow = onDemand(
  { count: 2, min_count: 1, idle_timeout: "1s", placement_group: true },
  {
    wide: { run: "true", revert: "true", resources: { nodes: 3 } },
    last: { needs: ["wide"], run: 'while grep -q c-dy- "$(dirname "$MUSTER_HOSTFILE")/nodes"; do sleep 0.2; done' },
  },
);

/** A step is a function's nth call of an operation. */
const times = (count, call) => Array.from({ length: count }, (_, n) => `${call} ${n + 1}`);
const ec2Steps = [
  ...times(2, "provision/launch DescribeInstanceTypes"),
  ...times(1, "provision/launch CreatePlacementGroup"),
  ...times(3, "provision/launch RunInstances"),
  ...times(4, "teardown/terminate DescribeInstances"),
  ...times(2, "teardown/terminate TerminateInstances"),
  ...times(1, "teardown/terminate DeletePlacementGroup"),
];
const otherSteps = [
  ...times(3, "provision/launch BatchWriteItem"),
  ...times(3, "provision/configure SendCommand"),
  ...times(2, "provision/register UpdateItem"),
  ...times(1, "provision/prepare SendCommand"),
  ...times(1, "provision/open UpdateItem"),
  ...times(1, "teardown/revert SendCommand"),
  ...times(1, "teardown/close UpdateItem"),
];

/** Runs the workflow with `fault` in place of a step, and of the SDK's own repeats of it if `repeats` is set. */
async function runWith(context, step, fault, repeats = 0) {
  const counts = {};
  let struck = false;
  const fleet = new Fleet(context, {
    intercept({ caller, operation }, perform) {
      // The sweeper may come before a teardown.
      const call = `${operation === "TerminateInstances" ? "teardown/terminate" : caller} ${operation}`;
      counts[call] = (counts[call] ?? 0) + 1;
      const late = step.startsWith(`${call} `) ? counts[call] - Number(step.split(" ")[2]) : -1;
      if (late < 0 || late > repeats) return perform();
      struck = true;
      return fault(perform, fleet);
    },
  });
  const view = await fleet.run(workflow);
  expect(struck).toBe(true);

  await fleet.stack.invoke("fleet/sweep", {});
  expect(fleet.alive()).toEqual([]);
  expect(await fleet.nodes()).toEqual([]);
  const groups = new DescribePlacementGroupsCommand({ Filters: [{ Name: "tag:muster:stage", Values: ["local"] }] });
  expect((await fleet.stack.stage.client(EC2Client).send(groups)).PlacementGroups).toEqual([]);
  const launched = fleet.instances().map(({ tags }) => tags["muster:launch"]);
  expect(launched).toEqual([...new Set(launched)]);
  return { state: view.state, launched: launched.length };
}

const whole = { state: "succeeded", launched: 3 };

describe.concurrent("no node is left, and none is launched twice", () => {
  test.for([...ec2Steps.filter((step) => !step.includes("Describe")), ...otherSteps])(
    "when the stack is killed after %s",
    async (step, context) => {
      const kill = (perform, fleet) => perform().finally(() => fleet.restart());
      expect(await runWith(context, step, kill)).toEqual(whole);
    },
  );

  test.for([...ec2Steps, ...otherSteps].filter((step) => /RunInst|Types 1|TerminateInst|SendCommand/.test(step)))(
    "when a cancel comes before %s",
    async (step, context) => {
      const cancel = async (perform, fleet) => {
        await fleet.cancel((await fleet.api("GET", "/runs")).runs[0].id);
        return perform();
      };
      const { state, launched } = await runWith(context, step, cancel);
      expect(state).toBe("cancelled");
      expect(launched).toBeLessThanOrEqual(3);
    },
  );

  test.for(ec2Steps)("when EC2 fails %s", async (step, context) => {
    const fail = () => Promise.reject(new ServiceError("InternalError", "An internal error has occurred", 500));
    expect(await runWith(context, step, fail, 2)).toEqual(whole);
  });

  test.for(ec2Steps.filter((step) => !step.includes("Describe")))(
    "when EC2 carries out %s and its reply is lost",
    async (step, context) => {
      const lose = (perform) => perform().then(() => Promise.reject(new Error("socket hang up")));
      expect(await runWith(context, step, lose)).toEqual(whole);
    },
  );
});
