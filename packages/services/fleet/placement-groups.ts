import {
  CreatePlacementGroupCommand,
  DeletePlacementGroupCommand,
  DescribePlacementGroupsCommand,
  EC2Client,
} from "@aws-sdk/client-ec2";
import { unless } from "../errors.ts";
import type { Stage } from "../stage.ts";
import { type Owner, readTags, tagFilters, tagsOf } from "./instances.ts";

function groupName(stage: Stage, { runId, generation, cluster }: Owner): string {
  return `muster-${stage.settings.stage}-${runId}-${generation}-${cluster}`;
}

/** Gives the name of the cluster's group, which it makes if need be. */
export async function ensurePlacementGroup(stage: Stage, owner: Owner): Promise<string> {
  const GroupName = groupName(stage, owner);
  const command = new CreatePlacementGroupCommand({
    GroupName,
    Strategy: "cluster",
    TagSpecifications: [{ ResourceType: "placement-group", Tags: tagsOf(stage, owner) }],
  });
  await stage.client(EC2Client).send(command).catch(unless("InvalidPlacementGroup.Duplicate"));
  return GroupName;
}

/** Fails while the group holds an instance that is not terminated. */
export async function deletePlacementGroup(stage: Stage, owner: Owner): Promise<void> {
  const command = new DeletePlacementGroupCommand({ GroupName: groupName(stage, owner) });
  await stage.client(EC2Client).send(command).catch(unless("InvalidPlacementGroup.Unknown"));
}

export async function placementGroupOwners(stage: Stage): Promise<Owner[]> {
  const command = new DescribePlacementGroupsCommand({ Filters: tagFilters(stage, {}) });
  const { PlacementGroups = [] } = await stage.client(EC2Client).send(command);
  return PlacementGroups.map(({ Tags }) => readTags(Tags).owner);
}
