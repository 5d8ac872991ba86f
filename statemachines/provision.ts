import { awaitToken, endIfStale, invoke, type Machine, onError } from "./states.ts";

/** Opens a cluster for a run. */
export const provision: Machine = (arnOf) => ({
  StartAt: "What kind of cluster?",
  States: {
    "What kind of cluster?": {
      Type: "Choice",
      Choices: [{ Variable: "$.kind", StringEquals: "simulated", Next: "Open" }],
      Default: "Prepare the run's folder",
    },
    "Prepare the run's folder": awaitToken(arnOf("provision/prepare"), {
      TimeoutSeconds: 13 * 3600,
      ResultPath: "$.call",
      Catch: [endIfStale, onError("Open")],
      Next: "Open",
    }),
    Open: invoke(arnOf("provision/open"), { Catch: [endIfStale], End: true }),
    Stale: { Type: "Succeed" },
  },
});
