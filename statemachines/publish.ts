import { awaitToken, endIfStale, invoke, type Machine, onError } from "./states.ts";

const Catch = [endIfStale, onError("Wake the run")];

/** A command has 12 hours, and may wait for its agent first. */
const command = { TimeoutSeconds: 13 * 3600, ResultPath: "$.call", Catch };

/** Moves files, a round at a time: to where they are published, into the stack's bucket, or from there to a cluster. */
export const publish: Machine = (arnOf) => ({
  StartAt: "Collect",
  States: {
    Collect: awaitToken(arnOf("publish/collect"), { ...command, Next: "Sort" }),
    Sort: invoke(arnOf("publish/sort"), { ResultPath: "$.round", Catch, Next: "Is more to go?" }),
    "Is more to go?": {
      Type: "Choice",
      Choices: [{ Variable: "$.round.more", BooleanEquals: true, Next: "Deliver" }],
      Default: "Wake the run",
    },
    Deliver: awaitToken(arnOf("publish/deliver"), { ...command, Next: "Verify" }),
    Verify: invoke(arnOf("publish/verify"), { ResultPath: "$.round", Catch, Next: "Is more to go?" }),
    "Wake the run": invoke(arnOf("publish/wake"), { Catch: [endIfStale], Next: "Another try?" }),
    "Another try?": {
      Type: "Choice",
      Choices: [{ Variable: "$.waitSeconds", NumericGreaterThan: 0, Next: "Pause" }],
      Default: "Done",
    },
    Pause: { Type: "Wait", SecondsPath: "$.waitSeconds", Next: "Collect" },
    Done: { Type: "Succeed" },
    Stale: { Type: "Succeed" },
  },
});
