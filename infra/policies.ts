import { machines } from "#statemachines/index";
import { table as layout } from "#topology/index";
import type { Action } from "#topology/permissions";
import { document, launchTemplate, nodeRole } from "./instances.ts";
import { accountId, arn, machineArn, partition, secretPrefix, stackName, stage } from "./names.ts";
import { securityGroup, vpcId } from "./network.ts";
import { options } from "./options.ts";
import { allow, type Statement } from "./roles.ts";
import { schedules } from "./scheduler.ts";
import { bucket, table } from "./storage.ts";

const ec2 = (...resources: string[]) => resources.map((resource) => arn("ec2", resource));
const equals = (key: string, value: string | string[]) => ({ StringEquals: { [key]: value } });
const passTo = (service: string, roles: Statement["Resource"]) =>
  allow("iam:PassRole", roles, equals("iam:PassedToService", `${service}.amazonaws.com`));

const machineArns = Object.keys(machines).map(machineArn);
const executions = machineArns.map((machine) => `${machine.replace(":stateMachine:", ":execution:")}:*`);
const placementGroups = ec2(`placement-group/${stackName}-*`);
const taggedAtBirth = equals("aws:RequestTag/muster:stage", stage);
const stagesSchedules = [arn("scheduler", `schedule/${stackName}/*`)];
const secrets = [arn("ssm", `parameter${secretPrefix}*`)];
const profileRoles = options.MUSTER_INSTANCE_PROFILES.map((name) => aws.iam.getInstanceProfileOutput({ name }).roleArn);

/** An attached cluster's head has the stage's tag too, but no launch of Muster's. */
const launchedHere = {
  ...equals("aws:ResourceTag/muster:stage", stage),
  Null: { "aws:ResourceTag/muster:launch": "false" },
};

function launching(action: string): Statement[] {
  const subnets = arn("ec2", "subnet/*", "*");
  return [
    allow(action, ec2("instance/*"), { ...taggedAtBirth, ArnEquals: { "ec2:LaunchTemplate": launchTemplate.arn } }),
    allow(action, ec2("volume/*"), taggedAtBirth),
    allow(action, [subnets], { ArnLike: { "ec2:Vpc": $concat(arn("ec2", "vpc/", "*"), vpcId) } }),
    allow(action, [
      launchTemplate.arn,
      securityGroup.arn,
      ...placementGroups,
      ...ec2("network-interface/*", "spot-instances-request/*"),
      ...["image/*", "snapshot/*"].map((resource) => arn("ec2", resource, "*")),
    ]),
    allow("ec2:CreateTags", ec2("instance/*", "volume/*"), equals("ec2:CreateAction", "RunInstances")),
    passTo("ec2", [nodeRole.arn, ...profileRoles]),
    // EC2 looks the default image up, and makes the account's spot role at first use, with its caller's rights.
    allow("ssm:GetParameters", [arn("ssm", "parameter/aws/service/*", "")]),
    allow(
      "iam:CreateServiceLinkedRole",
      [`arn:${partition}:iam::${accountId}:role/aws-service-role/spot.amazonaws.com/*`],
      equals("iam:AWSServiceName", "spot.amazonaws.com"),
    ),
  ];
}

/** S3 says that a key is missing only to whoever may list the whole bucket, so listing takes no prefix. */
function objects(action: string, where: string): Statement[] {
  const isAllowed = where === "allowed";
  const buckets = isAllowed ? options.MUSTER_BUCKETS.map((name) => `arn:${partition}:s3:::${name}`) : [bucket.arn];
  const keys = buckets.map((one) => $interpolate`${one}/${isAllowed ? "" : where}*`);
  return buckets.length > 0 ? [allow(action, action === "s3:ListBucket" ? buckets : keys)] : [];
}

/** Confines an action to this stage's own resources. */
export function statementsFor(action: Action): Statement[] {
  const [name = "", where] = action.split(" ");
  if (where) return objects(name, where);
  if (action === "dynamodb:Query")
    return [allow(action, [table.arn, $concat(table.arn, "/index/", layout.index.name)])];
  if (action.startsWith("dynamodb:")) return [allow(action, [table.arn])];
  if (action.startsWith("ec2:Describe")) return [allow(action, ["*"])];

  switch (action) {
    // IAM has no resource for these. Each needs a token or an id that only this stage has seen, or only reads.
    case "states:SendTaskSuccess":
    case "ssm:GetCommandInvocation":
    case "ssm:CancelCommand":
    case "ssm:DescribeInstanceInformation":
      return [allow(action, ["*"])];
    case "states:StartExecution":
      return [allow(action, machineArns)];
    case "states:DescribeExecution":
      return [allow(action, executions)];
    case "ssm:SendCommand": {
      const instances = [...ec2("instance/*"), arn("ssm", "managed-instance/*")];
      return [allow(action, [document.arn]), allow(action, instances, equals("ssm:resourceTag/muster:stage", stage))];
    }
    case "ssm:ListTagsForResource":
      return [allow(action, [arn("ssm", "managed-instance/*")])];
    case "ssm:GetParameter":
    case "ssm:GetParameters":
      return [allow(action, secrets)];
    case "ec2:RunInstances":
      return launching(action);
    case "ec2:TerminateInstances":
    case "ec2:GetConsoleOutput":
      return [allow(action, ec2("instance/*"), launchedHere)];
    case "ec2:CreatePlacementGroup":
      return [
        allow(action, placementGroups),
        allow("ec2:CreateTags", placementGroups, equals("ec2:CreateAction", "CreatePlacementGroup")),
      ];
    // By name, not by tag: a group that is already gone has no tags, and a repeat must not be refused.
    case "ec2:DeletePlacementGroup":
      return [allow(action, placementGroups)];
    case "scheduler:CreateSchedule":
      return [allow(action, stagesSchedules), passTo("scheduler", [schedules.role])];
    case "scheduler:DeleteSchedule":
      return [allow(action, stagesSchedules)];
    case "events:PutEvents":
      return [
        allow(action, [arn("events", "event-bus/default")], {
          "ForAllValues:StringEquals": { "events:source": "muster" },
        }),
      ];
    default:
      throw new Error(`infra/policies.ts does not say what ${action} may reach.`);
  }
}
