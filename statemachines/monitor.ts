import { invoke, type Machine } from "./states.ts";

/** Started by SSM's event when a command ends, or by the tick where that event was lost. */
export const monitor: Machine = (arnOf) => ({
  StartAt: "Poll and record",
  States: {
    "Poll and record": invoke(arnOf("monitor/poll"), {
      Parameters: { "instance.$": "$.detail['instance-id']", "commandId.$": "$.detail['command-id']" },
      Next: "Was it a watch?",
    }),
    "Was it a watch?": {
      Type: "Choice",
      Choices: [
        { Variable: "$.next", StringEquals: "watch", Next: "Watch again" },
        { Variable: "$.next", StringEquals: "pause", Next: "Let the instance recover" },
      ],
      Default: "Ended",
    },
    "Let the instance recover": { Type: "Wait", Seconds: 15, Next: "Watch again" },
    "Watch again": invoke(arnOf("monitor/watch"), { End: true }),
    Ended: { Type: "Succeed" },
  },
});
