import { hash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { EC2Client, RunInstancesCommand } from "@aws-sdk/client-ec2";
import { jobUser } from "#core/fleet/names";
import { allowsFallback, LaunchError, launchError, refusalOf } from "#core/fleet/refusals";
import { at, type Provision } from "#core/plan";
import type { Stage } from "../stage.ts";
import { getRow, putRow, rowAt } from "../table.ts";
import { type InstanceType, imageFor } from "./instance-types.ts";
import { type Instance, listInstances, type Owner, readInstance, tagsOf } from "./instances.ts";
import { ensurePlacementGroup } from "./placement-groups.ts";

/** Instances that start together or not at all. Nothing in it may differ when it is repeated. */
export interface Launch {
  owner: Owner;
  /** Unique within the run's generation. */
  key: string;
  count: number;
  provision: Provision;
  /** These two are in order of preference. */
  types: InstanceType[];
  subnets: string[];
  spot: Provision["spot"];
  deadline: number;
  userData: string;
}

interface Choice {
  spot: boolean;
  type: InstanceType;
  subnet: string;
}

function choicesOf({ spot, types, subnets }: Launch): Choice[] {
  const markets = spot === "prefer" ? [true, false] : [spot];
  return markets.flatMap((spot) => types.flatMap((type) => subnets.map((subnet) => ({ spot, type, subnet }))));
}

function instanceProfile(stage: Stage, { instanceProfile: Name }: Provision) {
  const allowed = stage.settings.fleet.instanceProfiles;
  if (!Name) return undefined;
  if (allowed.includes(Name) || allowed.includes("*")) return { Name };
  throw new LaunchError(
    `This stage does not allow the instance profile ${Name}. It allows: ${allowed.join(", ") || "none"}.`,
  );
}

async function runInstances(stage: Stage, launch: Launch, { spot, type, subnet }: Choice): Promise<Instance[]> {
  const { owner, key, count, provision } = launch;
  const { launchTemplate, securityGroup } = stage.settings.fleet;
  const deadline = new Date(launch.deadline).toISOString();
  const name = { Key: "Name", Value: `muster ${owner.cluster} ${owner.runId}` };
  const Tags = [name, ...tagsOf(stage, { ...owner, launch: key, deadline, users: jobUser })];
  const identity = [stage.settings.stage, owner.runId, owner.generation, owner.cluster, key, spot, type.name, subnet];
  const command = new RunInstancesCommand({
    ClientToken: hash("sha256", JSON.stringify(identity)),
    LaunchTemplate: { LaunchTemplateId: launchTemplate, Version: "$Latest" },
    MinCount: count,
    MaxCount: count,
    InstanceType: type.name,
    ...(await imageFor(stage, provision, type)),
    IamInstanceProfile: instanceProfile(stage, provision),
    NetworkInterfaces: [
      { DeviceIndex: 0, SubnetId: subnet, Groups: [securityGroup], ...(provision.efa && { InterfaceType: "efa" }) },
    ],
    ...(provision.placementGroup && { Placement: { GroupName: await ensurePlacementGroup(stage, owner) } }),
    ...(spot && { InstanceMarketOptions: { MarketType: "spot" } }),
    InstanceInitiatedShutdownBehavior: "terminate",
    UserData: gzipSync(launch.userData).toString("base64"),
    TagSpecifications: [
      { ResourceType: "instance", Tags },
      { ResourceType: "volume", Tags },
    ],
  });
  try {
    const { Instances = [] } = await stage.client(EC2Client).send(command);
    return Instances.map((instance) => readInstance({ ...instance, Tags }));
  } catch (error) {
    // The token is spent, so the launch has happened.
    if (!(error instanceof Error && error.name.startsWith("Idempotent"))) throw error;
    const instances = await listInstances(stage, { ...owner, launch: key });
    if (instances.length < count) throw error;
    return instances;
  }
}

function describe({ count, types, spot }: Launch): string {
  return `${count} × ${types.map(({ name }) => name).join(" or ")}${spot === true ? " (spot)" : ""}`;
}

/**
 * Gives the same instances, in the same order, however often it is called. A client token holds only within a zone, so
 * the next choice is tried only after a definite refusal, which is written down first. Each refusal has a row of its
 * own, so a write that lands late undoes no other.
 */
export async function launchInstances(stage: Stage, launch: Launch): Promise<Instance[]> {
  const choices = choicesOf(launch);
  for (let choice = 0; ; choice++) {
    const refused = rowAt(
      stage,
      `launches#${launch.owner.runId}`,
      `${launch.owner.generation} ${launch.key} ${choice}`,
    );
    if (await getRow(stage, refused)) continue;
    try {
      const instances = await runInstances(stage, launch, at(choices, choice));
      return instances.toSorted((a, b) => a.launchIndex - b.launchIndex);
    } catch (error) {
      const refusal = refusalOf(error);
      if (!refusal) throw error;
      if (!allowsFallback(refusal) || choice + 1 === choices.length) throw launchError(refusal, describe(launch));
    }
    await putRow(stage, refused);
  }
}
