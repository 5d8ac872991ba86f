import { getNodes } from "#core/api/nodes";
import type { Area } from "../types.ts";

export const fleet: Area = {
  functions: {
    "provision/launch": {
      timeoutSeconds: 300,
      may: [
        "changeRun",
        "moveNodes",
        "ec2:RunInstances",
        "ec2:CreatePlacementGroup",
        "ec2:DescribeInstances",
        "ec2:DescribeInstanceTypes",
        "ec2:DescribeImages",
      ],
    },
    "provision/register": {
      timeoutSeconds: 120,
      may: [
        "changeRun",
        "moveNodes",
        "readCommand",
        "ec2:TerminateInstances",
        "ec2:GetConsoleOutput",
        "ssm:DescribeInstanceInformation",
        "s3:PutObject runs/",
      ],
    },
    "provision/configure": { may: ["loadRun", "call", "dynamodb:Query", "states:SendTaskSuccess"] },
    "teardown/terminate": {
      timeoutSeconds: 120,
      may: [
        "changeRun",
        "moveNodes",
        "leaveWatch",
        "events:PutEvents",
        "ec2:DescribeInstances",
        "ec2:TerminateInstances",
        "ec2:DeletePlacementGroup",
      ],
    },
    "fleet/event": { may: ["changeRun", "dynamodb:Query"] },
    "fleet/sweep": {
      timeoutSeconds: 300,
      may: [
        "changeRun",
        "moveNodes",
        "ec2:DescribeInstances",
        "ec2:DescribeInstanceStatus",
        "ec2:DescribePlacementGroups",
        "ec2:TerminateInstances",
        "ec2:DeletePlacementGroup",
      ],
    },
    "fleet/nodes": { may: ["dynamodb:Query"] },
  },
  routes: [{ route: getNodes, function: "fleet/nodes" }],
  rules: [
    {
      name: "instance-stopping",
      pattern: {
        source: ["aws.ec2"],
        "detail-type": ["EC2 Instance State-change Notification"],
        detail: { state: ["shutting-down", "stopping"] },
      },
      target: { function: "fleet/event" },
    },
    {
      name: "spot-interruption",
      pattern: { source: ["aws.ec2"], "detail-type": ["EC2 Spot Instance Interruption Warning"] },
      target: { function: "fleet/event" },
    },
    {
      name: "teardown-failing",
      pattern: {
        source: ["muster"],
        "detail-type": ["Teardown Failing"],
        detail: { stage: ["${stage}"], notifies: [true] },
      },
      target: { function: "run/notify" },
    },
  ],
  everyMinute: ["fleet/sweep"],
};
