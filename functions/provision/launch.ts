import { EC2Client } from "@aws-sdk/client-ec2";
import type { NodeView } from "#core/api/nodes";
import { recordLaunch, recordRefusal, startingNodes } from "#core/fleet/boot";
import { headTypes, leastOf, workerTypes } from "#core/fleet/instance-types";
import { refuseMisfits } from "#core/fleet/misfits";
import { layOut } from "#core/fleet/nodes";
import { LaunchError } from "#core/fleet/refusals";
import { at } from "#core/plan";
import type { Snapshot } from "#core/run/state";
import { userData } from "#schedulers/fleet/scripts";
import { describeTypes, type InstanceType } from "#services/fleet/instance-types";
import { type Instance, isUp } from "#services/fleet/instances";
import { type Launch, launchInstances } from "#services/fleet/launch";
import { nodesOfRun, register } from "#services/fleet/registry";
import { changeRun, loadRun } from "#services/runs";
import type { Stage } from "#services/stage";
import { ChoreRef, choreIn } from "../chore.ts";
import { step } from "../handler.ts";

/** The head comes first, since workers are told its address. They start in its subnet if they can, or must. */
async function nextLaunch(stage: Stage, snapshot: Snapshot, number: number, types: Record<string, InstanceType>) {
  const { run } = snapshot;
  const { chore, cluster, state } = choreIn(snapshot, number);
  const { instanceId, lost } = at(state.nodes, cluster.name);
  const due = startingNodes(state, chore).filter(
    ([name, node]) => !node.instanceId && (instanceId || name === cluster.name),
  );
  if (due.length === 0 || lost) return undefined;

  const provision = at(cluster, "provision");
  const head = (await nodesOfRun(stage, run.id)).find((node) => node.instanceId === instanceId);
  const subnets = provision.subnets ?? stage.settings.fleet.subnets;
  const farther = provision.placementGroup || provision.efa ? [] : subnets.filter((subnet) => subnet !== head?.subnet);
  const { deadline } = at(state, "fleet");
  const marker = `muster-${run.id}-${run.generation}-${cluster.name}`;
  const region = await stage.client(EC2Client).config.region();
  const size = leastOf(workerTypes(provision).map((name) => at(types, name)));
  const launch: Launch = {
    owner: { runId: run.id, generation: run.generation, cluster: cluster.name },
    key: at(at(due, 0)[1], "launch"),
    count: due.length,
    provision,
    types: (head ? workerTypes : headTypes)(provision).map((name) => at(types, name)),
    subnets: head ? [head.subnet, ...farther] : subnets,
    spot: head ? provision.spot : false,
    deadline,
    userData: userData({ cluster, provision, marker, region, environment: run.environment, deadline, size, head }),
  };
  return { launch, names: due.map(([name]) => name) };
}

function entryOf(name: string, instance: Instance): NodeView {
  const { id, owner, type, spot, zone, subnet, address } = instance;
  const launchedAt = new Date(instance.launchedAt).toISOString();
  const deadline = new Date(instance.deadline).toISOString();
  const machine = { instanceId: id, type, spot, zone, subnet, address, hostname: name };
  return { name, runId: owner.runId, cluster: owner.cluster, state: "starting", ...machine, launchedAt, deadline };
}

async function launchAll(stage: Stage, runId: string, number: number): Promise<void> {
  const provision = at(choreIn(await loadRun(stage, runId), number).cluster, "provision");
  const types = await describeTypes(stage, [...headTypes(provision), ...workerTypes(provision)]);
  const least = (names: string[]) => leastOf(names.map((name) => at(types, name)));
  const sizes = { head: least(headTypes(provision)), worker: least(workerTypes(provision)) };
  await changeRun(stage, runId, (snapshot) => {
    const { chore, cluster, state } = choreIn(snapshot, number);
    if (chore.action !== "open") return;
    if (refuseMisfits(snapshot, { ...cluster, provision }, sizes, Date.now())) {
      state.phase = "unused";
      delete snapshot.run.chores[number];
    } else layOut(snapshot.run, { ...cluster, provision }, sizes, Date.now());
  });

  for (;;) {
    const next = await nextLaunch(stage, await loadRun(stage, runId), number, types);
    if (!next) return;
    const instances = await launchInstances(stage, next.launch);
    const entries = instances.map((instance, n) => entryOf(at(next.names, n), instance));
    await register(stage, entries);
    const launched = entries.map((entry, n) => ({
      ...entry,
      size: leastOf([at(types, entry.type)]),
      up: isUp(at(instances, n)),
    }));
    await changeRun(stage, runId, (snapshot) => recordLaunch(choreIn(snapshot, number).state, launched));
  }
}

/** Launches the nodes that a chore has written down and that have no instance yet, and registers them. */
export const handler = step(ChoreRef, async ({ runId, chore }, stage) => {
  try {
    await launchAll(stage, runId, chore);
  } catch (error) {
    if (!(error instanceof LaunchError)) throw error;
    await changeRun(stage, runId, (snapshot) => {
      if (snapshot.run.chores[chore]) recordRefusal(snapshot, chore, error.message, Date.now());
    });
  }
  return { runId, chore };
});
