import pMap from "p-map";
import { z } from "zod";
import { isWanted, loseInstance } from "#core/fleet/nodes";
import { groupBy } from "#core/lists";
import type { Snapshot } from "#core/run/state";
import { unless } from "#services/errors";
import {
  type Instance,
  isUp,
  listImpaired,
  listInstances,
  type Owner,
  terminate,
  unlistedMillis,
} from "#services/fleet/instances";
import { deletePlacementGroup, placementGroupOwners } from "#services/fleet/placement-groups";
import { moveNodes, registeredNodes } from "#services/fleet/registry";
import { changeRun, loadRun } from "#services/runs";
import type { Stage } from "#services/stage";
import { step } from "../handler.ts";

/** The cluster's state, if its run still has a use for it. */
function clusterOf(snapshot: Snapshot | undefined, { generation, cluster }: Owner) {
  const run = snapshot?.run;
  const state = run?.state === "running" && run.generation === generation ? run.clusters[cluster] : undefined;
  return state?.phase === "closed" ? undefined : state;
}

/** The run is read after EC2 has listed its instances, and a launch is written down before it is made. */
async function endOrphans(stage: Stage, runId: string, instances: Instance[], groups: Owner[]): Promise<void> {
  const snapshot = await loadRun(stage, runId).catch(unless("NotFoundError"));
  const orphans = instances.filter((instance) => {
    const state = clusterOf(snapshot, instance.owner);
    return (
      instance.state !== "shutting-down" && (!state || !isWanted(state, instance) || Date.now() > instance.deadline)
    );
  });
  await terminate(
    stage,
    orphans.map(({ id }) => id),
  );
  for (const owner of groups.filter((owner) => !clusterOf(snapshot, owner))) {
    await deletePlacementGroup(stage, owner).catch(unless("InvalidPlacementGroup.InUse"));
  }
}

/** Tells runs of their dead nodes, in case EC2's event was lost, and takes terminated ones off the registry's list. */
async function buryDead(stage: Stage): Promise<void> {
  const nodes = await registeredNodes(stage);
  if (nodes.length === 0) return;
  const listed = new Map((await listInstances(stage)).map((instance) => [instance.id, instance]));
  const impaired = await listImpaired(stage);
  const dead = nodes.flatMap(({ instanceId: id, runId, cluster, launchedAt }) => {
    const instance = listed.get(id);
    if (instance ? isUp(instance) && !impaired.has(id) : Date.now() - Date.parse(launchedAt) < unlistedMillis)
      return [];
    const how =
      instance && isUp(instance)
        ? "fails EC2's status checks"
        : `was shut down${instance?.cause ? ` (${instance.cause})` : ""}`;
    return {
      id,
      runId,
      cluster,
      message: `The instance ${id} ${how}.`,
      gone: !instance || instance.state === "terminated",
    };
  });
  for (const [runId, own] of groupBy(dead, (node) => node.runId)) {
    await changeRun(stage, runId, (snapshot) => {
      for (const { cluster, id, message } of own)
        loseInstance(snapshot, cluster, id, { reason: "node-failure", message }, Date.now());
    }).catch(unless("NotFoundError"));
    await moveNodes(
      stage,
      runId,
      own.flatMap(({ id, gone }) => (gone ? id : [])),
      "terminated",
    );
  }
}

/** Works from this stage's tags alone, so it ends what no teardown knows of. One run's trouble holds up no other. */
export const handler = step(z.object({}), async (_, stage) => {
  const instances = (await listInstances(stage)).filter(({ state, launch }) => state !== "terminated" && launch);
  const groups = await placementGroupOwners(stage);
  const runIds = new Set([...instances.map(({ owner }) => owner), ...groups].map(({ runId }) => runId));
  const sweeps = [...runIds].map((runId) => () => {
    const own = instances.filter(({ owner }) => owner.runId === runId);
    return endOrphans(
      stage,
      runId,
      own,
      groups.filter((owner) => owner.runId === runId),
    );
  });
  await pMap([...sweeps, () => buryDead(stage)], (sweep) => sweep(), { concurrency: 1, stopOnError: false });
});
