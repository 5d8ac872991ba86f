import { awaitToken, invoke, type Machine, withExecution } from "./states.ts";

/** A turn takes 13 events, and a history holds 25,000. The rest is room for retries. */
const mostTurns = 1500;

const refused = { Type: "Fail", Error: "InputError", CausePath: "$.refusal" } as const;

/** Carries a run. It holds only ids and counters, so a new execution can take over at any point. */
export const run: Machine = (arnOf) => ({
  StartAt: "Is it planned?",
  States: {
    "Is it planned?": {
      Type: "Choice",
      Choices: [{ Variable: "$.runId", IsPresent: true, Next: "Submit what is ready" }],
      Default: "Plan",
    },
    Plan: invoke(arnOf("run/plan"), { Parameters: withExecution, Next: "Was it accepted?" }),
    "Was it accepted?": {
      Type: "Choice",
      Choices: [{ Variable: "$.refusal", IsPresent: true, Next: "Refused" }],
      Default: "Submit what is ready",
    },
    Refused: refused,
    "Submit what is ready": invoke(arnOf("run/submit"), { Parameters: withExecution, Next: "Has it ended?" }),
    "Has it ended?": {
      Type: "Choice",
      Choices: [
        { Variable: "$.state", StringEquals: "failed", Next: "Failed" },
        { Not: { Variable: "$.state", StringEquals: "running" }, Next: "Ended" },
        { Variable: "$.turns", NumericGreaterThanEquals: mostTurns, Next: "Hand over" },
      ],
      Default: "Await a change",
    },
    "Await a change": awaitToken(arnOf("run/await"), {
      TimeoutSecondsPath: "$.waitSeconds",
      ResultPath: null,
      Catch: [{ ErrorEquals: ["States.Timeout"], ResultPath: null, Next: "Submit what is ready" }],
      Next: "Submit what is ready",
    }),
    "Hand over": invoke(arnOf("run/hand-over"), { Parameters: withExecution, End: true }),
    Failed: { Type: "Fail", Error: "RunFailed", Cause: "A job failed. `muster status` says which, and why." },
    Ended: { Type: "Succeed" },
  },
});
