import type { Area } from "../types.ts";

export const engine: Area = {
  functions: {
    "run/plan": { timeoutSeconds: 120, memoryMiB: 2048 },
    "run/submit": { timeoutSeconds: 300, memoryMiB: 2048 },
    "run/await": {},
    "run/hand-over": {},
    "run/aborted": {},
    "provision/prepare": {},
    "provision/open": {},
    "monitor/poll": { timeoutSeconds: 300, memoryMiB: 2048 },
    "monitor/watch": {},
    "monitor/tick": { timeoutSeconds: 300 },
    "teardown/revert": {},
    "teardown/close": {},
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
