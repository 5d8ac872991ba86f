import { expect, test } from "vitest";
import { Fleet } from "#test/support/fleet";
import { onDemand } from "#test/support/on-demand";

/** The head runs its user data. A worker is simulated: it reports that it is ready, and sleeps. */
const launcher = `[[ -e ../head ]] || { ln -s "$PWD" ../head; exec bash "$0"; }
until echo ready 2>&- >"../head/shared/cluster/status/\${PWD##*/}"; do sleep 0.2; done; exec sleep 900`;

/** The EC2 and SSM calls that it took to bring up a cluster of this many nodes. */
async function callsFor(context, nodes) {
  const fleet = new Fleet(context, { nodeLauncher: ["bash", "-c", launcher] });
  const id = await fleet.start(onDemand({ count: nodes - 1 }, { a: { run: "sleep 900" } }));
  await fleet.follow(id, ({ jobs }) => jobs.a.state === "running");
  const ready = (await fleet.nodes()).filter(({ state }) => state === "ready");
  expect(new Set(ready.map(({ name }) => name)).size).toBe(nodes);

  await fleet.cancel(id);
  await fleet.follow(id);
  expect(fleet.alive()).toEqual([]);
  const own = fleet.calls.filter(
    ({ caller, service }) => /^(provision|teardown)/.test(caller) && /ec2|ssm/.test(service),
  );
  const count = (pattern) => own.filter(({ operation }) => pattern.test(operation)).length;
  return { launches: count(/RunInstances/), terminations: count(/TerminateInstances/), all: own.length };
}

test("500 nodes register and go with as few EC2 and SSM calls as 5 do", async (context) => {
  const [few, many] = [await callsFor(context, 5), await callsFor(context, 500)];
  expect([few.launches, many.launches, many.terminations]).toEqual([2, 2, 1]);
  // A slow machine takes a few more turns of waiting.
  expect(many.all).toBeLessThan(few.all + 25);
});
