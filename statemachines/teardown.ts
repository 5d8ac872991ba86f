import { awaitToken, endIfStale, invoke, type Machine, onError } from "./states.ts";

/** Closes a cluster once its last job has ended and its last outputs have left, or removes some of its workers. */
export const teardown: Machine = (arnOf) => ({
  StartAt: "What is to go?",
  States: {
    "What is to go?": {
      Type: "Choice",
      Choices: [
        { Variable: "$.kind", StringEquals: "simulated", Next: "Close" },
        { Variable: "$.action", StringEquals: "shrink", Next: "Shut the workers out" },
      ],
      Default: "Revert",
    },
    "Shut the workers out": awaitToken(arnOf("provision/configure"), {
      TimeoutSeconds: 120,
      ResultPath: "$.call",
      Catch: [endIfStale, onError("Terminate")],
      Next: "Terminate",
    }),
    Revert: awaitToken(arnOf("teardown/revert"), {
      TimeoutSeconds: 2 * 3600,
      ResultPath: "$.call",
      Catch: [endIfStale, onError("Was it provisioned?")],
      Next: "Was it provisioned?",
    }),
    "Was it provisioned?": {
      Type: "Choice",
      Choices: [{ Variable: "$.kind", StringEquals: "provisioned", Next: "Terminate" }],
      Default: "Close",
    },
    Terminate: invoke(arnOf("teardown/terminate"), {
      ResultPath: "$.confirm",
      Catch: [endIfStale],
      Next: "Confirmed?",
    }),
    "Confirmed?": {
      Type: "Choice",
      Choices: [
        { Variable: "$.confirm.waitSeconds", NumericGreaterThan: 0, Next: "Await termination" },
        { Variable: "$.action", StringEquals: "close", Next: "Close" },
      ],
      Default: "Done",
    },
    "Await termination": { Type: "Wait", SecondsPath: "$.confirm.waitSeconds", Next: "Terminate" },
    Close: invoke(arnOf("teardown/close"), {
      Catch: [endIfStale, { ErrorEquals: ["NoReply"], ResultPath: "$.error", Next: "Close" }],
      End: true,
    }),
    Done: { Type: "Succeed" },
    Stale: { Type: "Succeed" },
  },
});
