import { hash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { z } from "zod";
import { sizeByName } from "#core/fleet/instance-types";
import { ServiceError } from "../wire.ts";
import type { LocalNode, LocalNodes } from "./nodes.ts";

interface Region {
  nodes: LocalNodes;
  /** Placement groups' tags, by name. They mean nothing here, so they go with the stack. */
  groups: Map<string, Record<string, string>>;
}

const Tag = z.object({ Key: z.string().max(128), Value: z.string().max(256) });

const Tags = z
  .tuple([z.object({ Tag: z.array(Tag).max(50) })], z.unknown())
  .transform(([first]) => Object.fromEntries(first.Tag.map(({ Key, Value }) => [Key, Value])));

const ByTags = z.object({
  Filter: z.array(z.object({ Name: z.string().regex(/^(tag:|instance-id$)/), Value: z.array(z.string()) })),
});

const Page = z.object({
  MaxResults: z.coerce.number().min(5).max(1000).default(1000),
  NextToken: z.coerce.number().default(0),
});

const Launch = z.object({
  ClientToken: z.string().regex(/^\p{ASCII}{1,64}$/u),
  MaxCount: z.coerce.number().min(1).max(1000),
  InstanceType: z.string().refine(sizeByName, "No such instance type"),
  NetworkInterface: z.tuple([z.object({ SubnetId: z.string().startsWith("subnet-") })]),
  InstanceMarketOptions: z.object({ MarketType: z.literal("spot") }).optional(),
  Placement: z.object({ GroupName: z.string() }).optional(),
  TagSpecification: Tags,
  UserData: z.base64().refine((text) => Buffer.byteLength(text, "base64") <= 16_384, "Limited to 16384 bytes"),
});

const list = <Item>(item: Item[]) => ({ item });
const tagSet = (tags: Record<string, string>) => list(Object.entries(tags).map(([key, value]) => ({ key, value })));

function matcher(input: unknown) {
  const { Filter } = ByTags.parse(input);
  return (tags: Record<string, string>, id?: string) =>
    Filter.every(({ Name, Value }) => Value.includes((Name === "instance-id" ? id : tags[Name.slice(4)]) ?? ""));
}

function describe(node: LocalNode) {
  return {
    instanceId: node.id,
    instanceState: { name: node.state },
    amiLaunchIndex: node.launchIndex,
    launchTime: new Date(node.launchedAt).toISOString(),
    instanceType: node.type,
    placement: { availabilityZone: node.subnet.replace("subnet-", "") },
    ...(node.state !== "terminated" && { subnetId: node.subnet, privateIpAddress: "127.0.0.1" }),
    ...(node.spot && { instanceLifecycle: "spot" }),
    tagSet: tagSet(node.tags),
  };
}

function find({ nodes }: Region, id: string): LocalNode {
  const node = nodes.all.get(id);
  if (!node) throw new ServiceError("InvalidInstanceID.NotFound", `The instance ID '${id}' does not exist`);
  return node;
}

function runInstances(input: unknown, { nodes }: Region): LocalNode[] {
  const launch = Launch.parse(input);
  const [token, subnet] = [launch.ClientToken, launch.NetworkInterface[0].SubnetId];
  const request = hash("sha256", JSON.stringify(input));
  // As on EC2, a token holds only within its zone.
  const earlier = [...nodes.all.values()].filter((node) => node.token === token && node.subnet === subnet);
  if (earlier.some((node) => node.request !== request)) {
    throw new ServiceError("IdempotentParameterMismatch", "The client token was used with other arguments");
  }
  if (earlier.some((node) => node.state === "terminated")) {
    throw new ServiceError("IdempotentInstanceTerminated", "The client token belongs to a terminated instance");
  }
  const { InstanceType: type, TagSpecification: tags, InstanceMarketOptions, Placement } = launch;
  const order = { token, request, type, subnet, tags, spot: !!InstanceMarketOptions, group: Placement?.GroupName };
  const userData = gunzipSync(Buffer.from(launch.UserData, "base64"));
  return Array.from(
    { length: launch.MaxCount },
    (_, launchIndex) =>
      earlier.find((node) => node.launchIndex === launchIndex) ?? nodes.start({ ...order, launchIndex }, userData),
  );
}

function describeType(instanceType: string) {
  const size = sizeByName(instanceType);
  if (!size) throw new ServiceError("InvalidInstanceType", `The instance type ${instanceType} does not exist`);
  const gpuInfo = { gpus: list([{ count: size.gpus }]) };
  return { instanceType, vCpuInfo: { defaultVCpus: size.cpus }, memoryInfo: { sizeInMiB: size.memoryMiB }, gpuInfo };
}

/** Each gives the contents of its XML reply. */
export const calls: Record<string, (input: unknown, region: Region) => object | Promise<object>> = {
  RunInstances: (input, region) => ({ instancesSet: list(runInstances(input, region).map(describe)) }),

  DescribeInstances(input, { nodes }) {
    const [matches, { MaxResults, NextToken }] = [matcher(input), Page.parse(input)];
    nodes.notice();
    const found = [...nodes.all.values()].filter(({ tags, id }) => matches(tags, id));
    const end = NextToken + MaxResults;
    const instancesSet = list(found.slice(NextToken, end).map(describe));
    return { reservationSet: list([{ instancesSet }]), ...(end < found.length && { nextToken: end }) };
  },

  /** A local node is never impaired: it runs or it does not. */
  DescribeInstanceStatus: () => ({ instanceStatusSet: list([]) }),

  async TerminateInstances(input, region) {
    const { InstanceId } = z.object({ InstanceId: z.array(z.string()).max(1000) }).parse(input);
    await region.nodes.end(InstanceId.map((id) => find(region, id)));
    return { instancesSet: list(InstanceId.map((instanceId) => ({ instanceId }))) };
  },

  GetConsoleOutput(input, region) {
    const { id } = find(region, z.object({ InstanceId: z.string() }).parse(input).InstanceId);
    return { output: region.nodes.console(id).subarray(-65_536).toString("base64") };
  },

  DescribeInstanceTypes(input) {
    const { InstanceType } = z.object({ InstanceType: z.array(z.string()).max(100) }).parse(input);
    return { instanceTypeSet: list(InstanceType.map(describeType)) };
  },

  DescribeImages(input) {
    const { ImageId } = z.object({ ImageId: z.array(z.string().startsWith("ami-")) }).parse(input);
    return { imagesSet: list(ImageId.map((imageId) => ({ imageId, rootDeviceName: "/dev/sda1" }))) };
  },

  CreatePlacementGroup(input, { groups }) {
    const { GroupName, TagSpecification } = z
      .object({ GroupName: z.string().max(255), TagSpecification: Tags })
      .parse(input);
    if (groups.has(GroupName))
      throw new ServiceError("InvalidPlacementGroup.Duplicate", `'${GroupName}' already exists`);
    groups.set(GroupName, TagSpecification);
    return {};
  },

  DescribePlacementGroups(input, { groups }) {
    const matches = matcher(input);
    const found = [...groups].filter(([, tags]) => matches(tags));
    return { placementGroupSet: list(found.map(([groupName, tags]) => ({ groupName, tagSet: tagSet(tags) }))) };
  },

  DeletePlacementGroup(input, { nodes, groups }) {
    const { GroupName } = z.object({ GroupName: z.string() }).parse(input);
    if ([...nodes.all.values()].some(({ group, state }) => group === GroupName && state !== "terminated")) {
      throw new ServiceError("InvalidPlacementGroup.InUse", `'${GroupName}' is in use`);
    }
    if (!groups.delete(GroupName)) throw new ServiceError("InvalidPlacementGroup.Unknown", `'${GroupName}' is unknown`);
    return {};
  },
};
