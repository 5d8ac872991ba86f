type Calls<Service extends string, Names extends string> = `${Service}:${Names}`;

/** A prefix in the stack's bucket, or `allowed` for the buckets that the deployment opens to workflows. */
type Objects = `${string}/` | "allowed";

type Multipart = "AbortMultipartUpload" | "ListMultipartUploadParts";

/** An IAM action. infra/policies.ts confines each to this stage's own resources. */
export type Action =
  | Calls<"dynamodb", "GetItem" | "Query" | "PutItem" | "UpdateItem" | "DeleteItem" | "BatchWriteItem">
  | Calls<"s3", `${"GetObject" | "PutObject" | "DeleteObject" | "ListBucket" | Multipart} ${Objects}`>
  | Calls<"states", "StartExecution" | "DescribeExecution" | "SendTaskSuccess">
  | Calls<"ssm", "SendCommand" | "GetCommandInvocation" | "CancelCommand" | "DescribeInstanceInformation">
  | Calls<"ssm", "ListTagsForResource" | "GetParameter" | "GetParameters">
  | Calls<"ec2", "RunInstances" | "TerminateInstances" | "GetConsoleOutput" | `Describe${string}`>
  | Calls<"ec2", "CreatePlacementGroup" | "DeletePlacementGroup">
  | Calls<"scheduler", "CreateSchedule" | "DeleteSchedule">
  | "events:PutEvents";

const loadRun: Action[] = ["dynamodb:GetItem", "s3:GetObject plans/"];
const writeRows: Action[] = ["dynamodb:PutItem", "dynamodb:UpdateItem", "dynamodb:DeleteItem"];
const changeRun: Action[] = [...loadRun, ...writeRows, "s3:PutObject plans/", "states:SendTaskSuccess"];
const sendCommand: Action[] = ["ssm:SendCommand", "s3:PutObject tmp/", "s3:GetObject tmp/"];
const siteOf: Action[] = ["ssm:ListTagsForResource", "ec2:DescribeInstances"];
const planOf: Action[] = [...siteOf, "s3:ListBucket allowed", "s3:GetObject allowed", "ssm:GetParameters"];

/** What the functions of these names in `services` need. A signed URL needs the right of whoever signed it. */
const services = {
  loadRun,
  changeRun,
  sendCommand,
  siteOf,
  planOf,
  startRun: [
    ...planOf,
    ...loadRun,
    "dynamodb:PutItem",
    "dynamodb:UpdateItem",
    "s3:PutObject plans/",
    "states:StartExecution",
  ],
  call: [...sendCommand, "dynamodb:PutItem", "dynamodb:UpdateItem"],
  bucketsOf: ["s3:ListBucket allowed"],
  savedFiles: ["s3:GetObject runs/", "s3:ListBucket runs/"],
  readCommand: ["ssm:GetCommandInvocation", "s3:GetObject tmp/"],
  joinWatch: [...changeRun, ...sendCommand, "ssm:CancelCommand"],
  leaveWatch: ["dynamodb:UpdateItem", "dynamodb:DeleteItem", "ssm:CancelCommand"],
  moveNodes: ["dynamodb:Query", "dynamodb:BatchWriteItem"],
} satisfies Record<string, Action[]>;

export type Permission = Action | keyof typeof services;

const isAction = (permission: Permission): permission is Action => permission.includes(":");

export function actionsOf(permissions: Permission[]): Action[] {
  return [...new Set(permissions.flatMap((permission) => (isAction(permission) ? permission : services[permission])))];
}
