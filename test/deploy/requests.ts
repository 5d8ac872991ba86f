import { settings as local, thisMachine } from "#local/settings";
import { accountId, region } from "./sst/account.js";

export const arn = (service, resource, owner = accountId) => `arn:aws:${service}:${region}:${owner}:${resource}`;

/** Where the SDK's name for a call is not IAM's. */
const s3Actions = {
  HeadObject: "GetObject",
  ListObjectsV2: "ListBucket",
  DeleteObjects: "DeleteObject",
  CreateMultipartUpload: "PutObject",
  UploadPart: "PutObject",
  CompleteMultipartUpload: "PutObject",
  ListParts: "ListMultipartUploadParts",
};

/**
 * What IAM is asked, as `[action, resource, context]`, when a deployed stage makes a call that the local stack traced.
 * It follows the Service Authorization Reference: one call may touch several resources, and imply further actions.
 */
export function requestsOf({ service, operation, input }, { settings, all }) {
  const { stage, fleet } = settings;
  const action = `${service}:${operation}`;
  const onStage = (name) => name.replace(/^muster-local/, `muster-${stage}`);
  const machine = (text) => text.replace(/^.*:(stateMachine|execution):muster-/, arn("states", `$1:muster-${stage}-`));
  const group = (name) => arn("ec2", `placement-group/${onStage(name)}`);
  const launched = { "aws:ResourceTag/muster:stage": stage, "aws:ResourceTag/muster:launch": "1" };
  const passRole = (role, to) => ["iam:PassRole", role, { "iam:PassedToService": `${to}.amazonaws.com` }];

  function launch({ TagSpecification, ImageId, Placement, InstanceMarketOptions }) {
    const template = arn("ec2", `launch-template/${fleet.launchTemplate}`);
    const tagged = TagSpecification.flatMap(({ ResourceType, Tag }) => {
      const resource = arn("ec2", `${ResourceType}/new`);
      const isOurs = Tag.some(({ Key, Value }) => Key === "muster:stage" && Value === local.stage);
      const context = { "ec2:LaunchTemplate": template, ...(isOurs && { "aws:RequestTag/muster:stage": stage }) };
      return [
        [action, resource, context],
        ["ec2:CreateTags", resource, { "ec2:CreateAction": operation }],
      ];
    });
    const [, parameter] = ImageId.split("resolve:ssm:");
    return [
      ...tagged,
      ...[template, arn("ec2", `security-group/${fleet.securityGroup}`)].map((resource) => [action, resource]),
      ...[arn("ec2", "network-interface/new"), arn("ec2", "image/ami-0", "")].map((resource) => [action, resource]),
      [
        action,
        arn("ec2", `subnet/${fleet.subnets[0]}`),
        { "ec2:Vpc": arn("ec2", `vpc/${all("SecurityGroup")[0].vpcId}`) },
      ],
      passRole(all("Role").find(({ logicalName }) => logicalName === "Node").arn, "ec2"),
      ...(parameter ? [["ssm:GetParameters", arn("ssm", `parameter${parameter}`, "")]] : []),
      ...(Placement ? [[action, group(Placement.GroupName)]] : []),
      ...(InstanceMarketOptions ? [[action, arn("ec2", "spot-instances-request/new")]] : []),
    ];
  }

  if (service === "dynamodb")
    return [[action, arn(service, `table/${settings.table}${input.IndexName ? `/index/${input.IndexName}` : ""}`)]];
  if (service === "s3") {
    const bucket = `arn:aws:s3:::${input.Bucket === local.bucket ? settings.bucket : settings.allowed.buckets[0]}`;
    return [[`s3:${s3Actions[operation] ?? operation}`, input.Key ? `${bucket}/${input.Key}` : bucket]];
  }
  switch (action) {
    case "states:StartExecution":
    case "states:DescribeExecution":
      return [[action, machine(input.stateMachineArn ?? input.executionArn)]];
    case "ssm:SendCommand": {
      const [id] = input.InstanceIds;
      const target = id.startsWith("mi-") ? arn("ssm", `managed-instance/${id}`) : arn("ec2", `instance/${id}`);
      const document = arn("ssm", `document/${onStage(input.DocumentName)}`);
      return [
        [action, document],
        [action, target, { "ssm:resourceTag/muster:stage": stage }],
      ];
    }
    case "ssm:ListTagsForResource":
      return [[action, arn("ssm", `managed-instance/${thisMachine}`)]];
    case "ssm:GetParameters":
      return input.Names.map((name) => [
        action,
        arn("ssm", `parameter${name.replace(local.secretPrefix, settings.secretPrefix)}`),
      ]);
    case "events:PutEvents":
      return input.Entries.map(({ EventBusName, Source }) => [
        action,
        arn("events", `event-bus/${EventBusName}`),
        { "events:source": [Source] },
      ]);
    case "scheduler:CreateSchedule":
    case "scheduler:DeleteSchedule":
      return [
        [action, arn("scheduler", `schedule/${onStage(input.GroupName)}/${input.Name}`)],
        ...(input.Target ? [passRole(settings.schedules.role, "scheduler")] : []),
      ];
    case "ec2:RunInstances":
      return launch(input);
    case "ec2:TerminateInstances":
    case "ec2:GetConsoleOutput":
      return [input.InstanceId].flat().map((id) => [action, arn("ec2", `instance/${id}`), launched]);
    case "ec2:CreatePlacementGroup":
      return [
        [action, group(input.GroupName)],
        ["ec2:CreateTags", group(input.GroupName), { "ec2:CreateAction": operation }],
      ];
    case "ec2:DeletePlacementGroup":
      return [[action, group(input.GroupName)]];
    default:
      return [[action, "*"]];
  }
}
