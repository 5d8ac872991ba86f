import { DescribeInstanceInformationCommand, SSMClient } from "@aws-sdk/client-ssm";
import type { Stage } from "../stage.ts";

export async function isAgentOnline(stage: Stage, instanceId: string): Promise<boolean> {
  const describe = new DescribeInstanceInformationCommand({ Filters: [{ Key: "InstanceIds", Values: [instanceId] }] });
  const { InstanceInformationList = [] } = await stage.client(SSMClient).send(describe);
  return InstanceInformationList.some(({ PingStatus }) => PingStatus === "Online");
}
