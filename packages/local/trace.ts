import { appendFileSync } from "node:fs";
import type { SdkCall } from "./clients.ts";

/** The parts of a request that IAM judges. No content, token or secret is among them. */
const judged = [
  ...["TableName", "IndexName", "Bucket", "Key", "Prefix", "stateMachineArn", "executionArn"],
  ...["DocumentName", "InstanceIds", "InstanceId", "ResourceId", "Name", "Names", "GroupName"],
  ...["Entries", "Source", "EventBusName", "Target", "RoleArn", "LaunchTemplate", "LaunchTemplateId", "Placement"],
  ...["NetworkInterface", "SubnetId", "SecurityGroupId", "ImageId", "InstanceMarketOptions", "IamInstanceProfile"],
  ...["TagSpecification", "ResourceType", "Tag", "Value"],
];

const file = process.env.MUSTER_TRACE;

/** Appends a call to the file that `MUSTER_TRACE` names, as a line of JSON. The deploy suite holds these to the roles. */
export function trace({ input, ...call }: SdkCall): void {
  if (!file) return;
  try {
    appendFileSync(file, `${JSON.stringify({ ...call, input: JSON.parse(JSON.stringify(input, judged)) })}\n`);
  } catch {
    // A trace never changes how a call ends.
  }
}

/** An SDK logger, for the S3 clients that bypass the stand-ins. It hears of each call, and of each URL that is signed. */
export function s3Tracer(caller: string) {
  if (!file) return undefined;
  const note = ({ commandName, input }: { commandName?: string; input?: unknown }) =>
    commandName && trace({ caller, service: "s3", operation: commandName.replace(/Command$/, ""), input });
  return { info: note, error: note, debug() {}, warn() {} };
}
