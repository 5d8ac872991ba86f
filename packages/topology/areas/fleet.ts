import { getNodes } from "#core/api/nodes";
import type { Area } from "../types.ts";

export const fleet: Area = {
  functions: {
    "provision/launch": { timeoutSeconds: 300 },
    "provision/register": { timeoutSeconds: 120 },
    "provision/configure": {},
    "teardown/terminate": { timeoutSeconds: 120 },
    "fleet/event": {},
    "fleet/sweep": { timeoutSeconds: 300 },
    "fleet/nodes": {},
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
  ],
  everyMinute: ["fleet/sweep"],
};
