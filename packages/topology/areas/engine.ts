import type { Area } from "../types.ts";

export const engine: Area = {
  functions: {
    "run/plan": { timeoutSeconds: 120, memoryMiB: 2048, may: ["startRun"] },
    "run/submit": {
      timeoutSeconds: 300,
      memoryMiB: 2048,
      may: ["changeRun", "sendCommand", "states:StartExecution", "events:PutEvents"],
    },
    "run/await": { may: ["dynamodb:UpdateItem", "states:SendTaskSuccess"] },
    "run/hand-over": { may: ["changeRun", "states:StartExecution"] },
    "run/aborted": { may: ["changeRun", "states:StartExecution"] },
    "provision/prepare": {
      timeoutSeconds: 300,
      may: [
        "loadRun",
        "siteOf",
        "call",
        "savedFiles",
        "bucketsOf",
        "s3:GetObject allowed",
        "s3:GetObject uploads/",
        "ssm:GetParameters",
        "s3:DeleteObject tmp/",
      ],
    },
    "provision/open": { may: ["joinWatch", "readCommand", "siteOf"] },
    "monitor/poll": { timeoutSeconds: 300, memoryMiB: 2048, may: ["changeRun", "readCommand"] },
    "monitor/watch": { may: ["joinWatch"] },
    "monitor/tick": {
      timeoutSeconds: 300,
      may: [
        "joinWatch",
        "dynamodb:Query",
        "ssm:GetCommandInvocation",
        "states:StartExecution",
        "states:DescribeExecution",
      ],
    },
    "teardown/revert": { may: ["loadRun", "siteOf", "call", "states:SendTaskSuccess"] },
    "teardown/close": { may: ["changeRun", "readCommand", "leaveWatch"] },
  },
  rules: [
    {
      name: "command-ended",
      pattern: {
        source: ["aws.ssm"],
        "detail-type": ["EC2 Command Invocation Status-change Notification"],
        detail: { "document-name": ["${document}"], status: ["Success", "Failed", "TimedOut", "Cancelled"] },
      },
      target: { machine: "monitor" },
    },
    {
      name: "run-aborted",
      pattern: {
        source: ["aws.states"],
        "detail-type": ["Step Functions Execution Status Change"],
        detail: { stateMachineArn: ["${machinePrefix}run"], status: ["ABORTED"] },
      },
      target: { function: "run/aborted" },
    },
  ],
  everyMinute: ["monitor/tick"],
};
