import {
  EC2Client,
  type Instance as Ec2Instance,
  GetConsoleOutputCommand,
  paginateDescribeInstanceStatus,
  paginateDescribeInstances,
  TerminateInstancesCommand,
} from "@aws-sdk/client-ec2";
import { z } from "zod";
import type { Stage } from "../stage.ts";

/** Whose an instance or a placement group is. It is in the tags from the first moment. */
export interface Owner {
  runId: string;
  generation: number;
  cluster: string;
}

export interface Instance {
  id: string;
  state: string;
  owner: Owner;
  /** The key of the launch that made it, and its place in that launch. */
  launch: string;
  launchIndex: number;
  deadline: number;
  launchedAt: number;
  type: string;
  zone: string;
  subnet: string;
  address: string;
  spot: boolean;
  /** Why it stopped, as EC2 puts it. */
  cause?: string;
}

/** EC2 is eventually consistent: for this long after a launch, not being listed does not mean gone. */
export const unlistedMillis = 5 * 60_000;

const tagKeys = {
  stage: "muster:stage",
  runId: "muster:run",
  generation: "muster:generation",
  cluster: "muster:cluster",
  launch: "muster:launch",
  deadline: "muster:deadline",
  users: "muster:users",
};

type TagValues = Partial<Record<keyof typeof tagKeys, string | number>>;

export function tagsOf(stage: Stage, values: TagValues) {
  const all: Record<string, string | number> = { ...values, stage: stage.settings.stage };
  return Object.entries(tagKeys).flatMap(([name, Key]) => (name in all ? [{ Key, Value: String(all[name]) }] : []));
}

export function tagFilters(stage: Stage, values: TagValues) {
  return tagsOf(stage, values).map(({ Key, Value }) => ({ Name: `tag:${Key}`, Values: [Value] }));
}

export function readTags(tags: { Key?: string; Value?: string }[] = []) {
  const tag = (name: keyof typeof tagKeys) => tags.find(({ Key }) => Key === tagKeys[name])?.Value ?? "";
  return {
    owner: { runId: tag("runId"), generation: Number(tag("generation")), cluster: tag("cluster") },
    launch: tag("launch"),
    deadline: Date.parse(tag("deadline")),
  };
}

export function readInstance(instance: Ec2Instance): Instance {
  return {
    id: z.string().parse(instance.InstanceId),
    state: instance.State?.Name ?? "pending",
    ...readTags(instance.Tags),
    launchIndex: instance.AmiLaunchIndex ?? 0,
    launchedAt: instance.LaunchTime?.getTime() ?? 0,
    type: instance.InstanceType ?? "",
    zone: instance.Placement?.AvailabilityZone ?? "",
    subnet: instance.SubnetId ?? "",
    address: instance.PrivateIpAddress ?? "",
    spot: instance.InstanceLifecycle === "spot",
    cause: instance.StateReason?.Message,
  };
}

export function isUp({ state }: Instance): boolean {
  return state === "pending" || state === "running";
}

/** This stage's instances with these tags. A new one may be missing, and a terminated one shows for about an hour. */
export async function listInstances(stage: Stage, tags: TagValues = {}): Promise<Instance[]> {
  const client = stage.client(EC2Client);
  const instances: Instance[] = [];
  for await (const page of paginateDescribeInstances(
    { client, pageSize: 1000 },
    { Filters: tagFilters(stage, tags) },
  )) {
    instances.push(...(page.Reservations ?? []).flatMap(({ Instances = [] }) => Instances.map(readInstance)));
  }
  return instances;
}

/** The ids of the instances that run but fail EC2's own health checks. Status cannot be filtered by tag. */
export async function listImpaired(stage: Stage): Promise<Set<string | undefined>> {
  const client = stage.client(EC2Client);
  const Filters = [{ Name: "instance-status.status", Values: ["impaired"] }];
  const ids = new Set<string | undefined>();
  for await (const page of paginateDescribeInstanceStatus({ client, pageSize: 1000 }, { Filters })) {
    for (const { InstanceId } of page.InstanceStatuses ?? []) ids.add(InstanceId);
  }
  return ids;
}

/** An id that EC2 does not know is passed over: the instance is long gone, or too new to be known. */
export async function terminate(stage: Stage, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  if (ids.length <= 1000) {
    try {
      await stage.client(EC2Client).send(new TerminateInstancesCommand({ InstanceIds: ids }));
      return;
    } catch (error) {
      // One bad id fails the whole call, so it is found by halving.
      if (!(error instanceof Error && error.name === "InvalidInstanceID.NotFound")) throw error;
      if (ids.length === 1) return;
    }
  }
  const half = Math.ceil(ids.length / 2);
  await terminate(stage, ids.slice(0, half));
  await terminate(stage, ids.slice(half));
}

export async function bootLog(stage: Stage, id: string): Promise<string> {
  const { Output = "" } = await stage.client(EC2Client).send(new GetConsoleOutputCommand({ InstanceId: id }));
  return Buffer.from(Output, "base64").toString();
}
