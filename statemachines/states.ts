import type { StateMachine, Task } from "asl-types";
import type { FunctionName } from "#topology/types";

export type Machine = (arnOf: (name: FunctionName) => string) => StateMachine;

type Rest = Omit<Task, "Type" | "Resource"> & { TimeoutSecondsPath?: string };

const backOff = { IntervalSeconds: 1, BackoffRate: 2, MaxDelaySeconds: 60, JitterStrategy: "FULL" } as const;

/** Every handler is safe to repeat, so any error is tried again, but for those that name something final. */
const Retry: Task["Retry"] = [
  { ErrorEquals: ["InputError", "NotFoundError", "ConflictError", "StaleChore", "NoReply"], MaxAttempts: 0 },
  {
    ErrorEquals: [
      "Lambda.ServiceException",
      "Lambda.AWSLambdaException",
      "Lambda.SdkClientException",
      "Lambda.ClientExecutionTimeoutException",
      "Lambda.TooManyRequestsException",
    ],
    MaxAttempts: 10,
    ...backOff,
  },
  { ErrorEquals: ["States.TaskFailed"], MaxAttempts: 6, ...backOff },
];

/** Calls a function with the state's input, and goes on with its result. */
export function invoke(arn: string, rest: Rest): Task {
  return { Type: "Task", Resource: arn, TimeoutSeconds: 360, Retry, ...rest };
}

/** Calls a function with `{ input, token }`, and waits until someone resolves the token. */
export function awaitToken(arn: string, rest: Rest): Task {
  return {
    Type: "Task",
    Resource: "arn:aws:states:::lambda:invoke.waitForTaskToken",
    Parameters: { FunctionName: arn, Payload: { "input.$": "$", "token.$": "$$.Task.Token" } },
    Retry,
    ...rest,
  };
}

export const withExecution = { "input.$": "$", "execution.$": "$$.Execution.Name" };

/** A chore that is no longer in its run has nothing left to do. */
export const endIfStale = { ErrorEquals: ["StaleChore"], Next: "Stale" };

/** Keeps the input, and adds what went wrong as `error`. */
export const onError = (Next: string) => ({ ErrorEquals: ["States.ALL"], ResultPath: "$.error", Next });
