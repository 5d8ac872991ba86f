import { DescribeInstancesCommand, EC2Client } from "@aws-sdk/client-ec2";
import type { Stage } from "./stage.ts";

/** Apart from its caller, because the EC2 client is slow to load and most sites never need it. */
export async function instanceTags(stage: Stage, instance: string) {
  const describe = new DescribeInstancesCommand({ Filters: [{ Name: "instance-id", Values: [instance] }] });
  return (await stage.client(EC2Client).send(describe)).Reservations?.[0]?.Instances?.[0]?.Tags;
}
