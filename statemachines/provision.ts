import { awaitToken, endIfStale, invoke, type Machine, onError } from "./states.ts";

/** Opens a cluster for a run, or adds workers to a provisioned one. */
export const provision: Machine = (arnOf) => ({
  StartAt: "What kind of cluster?",
  States: {
    "What kind of cluster?": {
      Type: "Choice",
      Choices: [
        { Variable: "$.kind", StringEquals: "simulated", Next: "Open" },
        { Variable: "$.kind", StringEquals: "provisioned", Next: "Launch" },
      ],
      Default: "Prepare the run's folder",
    },
    Launch: invoke(arnOf("provision/launch"), { Catch: [endIfStale], Next: "Register" }),
    Register: invoke(arnOf("provision/register"), { Catch: [endIfStale], Next: "Are the nodes up?" }),
    "Are the nodes up?": {
      Type: "Choice",
      Choices: [
        { Variable: "$.next", StringEquals: "wait", Next: "Await the head's agent" },
        { Variable: "$.next", StringEquals: "configure", Next: "Configure" },
        { Variable: "$.next", StringEquals: "launch", Next: "Launch" },
        { Variable: "$.next", StringEquals: "prepare", Next: "Prepare the run's folder" },
      ],
      Default: "Done",
    },
    "Await the head's agent": { Type: "Wait", Seconds: 5, Next: "Register" },
    Configure: awaitToken(arnOf("provision/configure"), {
      TimeoutSeconds: 300,
      ResultPath: "$.call",
      Catch: [endIfStale, onError("Register")],
      Next: "Register",
    }),
    "Prepare the run's folder": awaitToken(arnOf("provision/prepare"), {
      TimeoutSeconds: 13 * 3600,
      ResultPath: "$.call",
      Catch: [endIfStale, onError("Open")],
      Next: "Open",
    }),
    Open: invoke(arnOf("provision/open"), { Catch: [endIfStale], End: true }),
    Done: { Type: "Succeed" },
    Stale: { Type: "Succeed" },
  },
});
