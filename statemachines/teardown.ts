import { awaitToken, endIfStale, invoke, type Machine, onError } from "./states.ts";

/** Closes a cluster, once its last job has ended and its last outputs have left. */
export const teardown: Machine = (arnOf) => ({
  StartAt: "What kind of cluster?",
  States: {
    "What kind of cluster?": {
      Type: "Choice",
      Choices: [{ Variable: "$.kind", StringEquals: "simulated", Next: "Close" }],
      Default: "Revert",
    },
    Revert: awaitToken(arnOf("teardown/revert"), {
      TimeoutSeconds: 2 * 3600,
      ResultPath: "$.call",
      Catch: [endIfStale, onError("Close")],
      Next: "Close",
    }),
    Close: invoke(arnOf("teardown/close"), {
      Catch: [endIfStale, { ErrorEquals: ["NoReply"], ResultPath: "$.error", Next: "Close" }],
      End: true,
    }),
    Stale: { Type: "Succeed" },
  },
});
