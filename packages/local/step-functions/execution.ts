import { randomUUID } from "node:crypto";
import { ExecutionTimeoutError } from "aws-local-stepfunctions";
import type { Counters } from "../control.ts";
import { functionAt, type Invoke, namedError } from "../lambda.ts";
import type { Machine, TaskInput } from "./definition.ts";

export interface Outcome {
  status: "SUCCEEDED" | "FAILED" | "TIMED_OUT" | "ABORTED";
  output?: string;
  error?: string;
  cause?: string;
}

/** Tasks that wait, by their token. */
export type Waiting = Map<string, { resolve(output: unknown): void; reject(error: Error): void }>;

interface Host {
  invoke: Invoke;
  waiting: Waiting;
  counters: Counters;
  onEnd(outcome: Outcome): void;
}

export const maxDataBytes = 256 * 1024;
export const tokenPrefix = "task-";

const maxHistoryEvents = 25_000;
const tokenResource = "arn:aws:states:::lambda:invoke.waitForTaskToken";

/** `States.ALL` does not match such an error. */
const fatal = (name: string, message: string) =>
  Object.assign(namedError(name, message), { isRetryable: false, isCatchable: false });

/** Runs a machine within AWS's limits on history and data. Gives the way to end it early. */
export function execute(machine: Machine, identity: { Id: string; Name: string }, input: string, host: Host) {
  const nextToken = () => tokenPrefix + randomUUID();
  const task = { Token: nextToken() };
  let current: { reject(error: Error): void } | undefined;
  let hasEnded = false;
  let historyEvents = 2;

  function end(outcome: Outcome) {
    if (hasEnded) return;
    hasEnded = true;
    run.abort();
    current?.reject(fatal("States.Runtime", "The execution has ended."));
    host.onEnd(outcome);
  }

  function record(events: number) {
    historyEvents += events;
    if (historyEvents <= maxHistoryEvents) return;
    const cause = `The execution reached the maximum number of history events (${maxHistoryEvents}).`;
    end({ status: "FAILED", error: "States.Runtime", cause });
  }

  async function runTask({ resource, parameters, timeoutSeconds }: TaskInput) {
    // An abort during a retry's delay makes the interpreter fire the remaining retries.
    if (hasEnded) throw fatal("States.Runtime", "The execution has ended.");
    checkSize(parameters);
    const token = task.Token;
    task.Token = nextToken();
    const result = Promise.withResolvers<unknown>();
    current = result;
    const fail = (error: Error) => result.reject(asTaskError(error));
    let timer: NodeJS.Timeout | undefined;
    if (resource === tokenResource) {
      const { FunctionName, Payload } = parameters as { FunctionName: string; Payload: unknown };
      host.waiting.set(token, result);
      timer = setTimeout(() => host.waiting.delete(token), timeoutSeconds * 1000);
      host.invoke(functionAt(FunctionName), Payload).catch(fail);
    } else host.invoke(functionAt(resource), parameters).then(result.resolve, fail);
    // Scheduled, started, ended; with a token also submitted.
    historyEvents += resource === tokenResource ? 4 : 3;
    try {
      return checkSize(await result.promise);
    } finally {
      clearTimeout(timer);
      host.waiting.delete(token);
    }
  }

  const handlers = Object.fromEntries(machine.taskStates.map((name) => [name, runTask as () => Promise<never>]));
  const run = machine.interpreter.run(JSON.parse(input), {
    overrides: { taskResourceLocalHandlers: handlers },
    context: { Execution: identity, Task: task },
  });

  async function follow() {
    for await (const event of run.eventLogs) {
      if (event.type === "StateEntered" || event.type === "StateRetried") host.counters.transitions++;
      if (event.type === "StateEntered") record(2);
      if (event.type === "StateExited") checkSize(event.state.output);
    }
  }

  Promise.all([run.result, follow()]).then(
    ([output]) => end({ status: "SUCCEEDED", output: JSON.stringify(output) }),
    (error: Error) => {
      const { name, message } = error.cause instanceof Error ? error.cause : error;
      end(
        error instanceof ExecutionTimeoutError
          ? { status: "TIMED_OUT" }
          : { status: "FAILED", error: name, cause: message },
      );
    },
  );
  return end;
}

function checkSize(data: unknown): unknown {
  if (Buffer.byteLength(JSON.stringify(data ?? null)) <= maxDataBytes) return data;
  throw fatal("States.DataLimitExceeded", "A state's input or output is larger than 256 KiB.");
}

/** Step Functions gives a function's error as JSON, in the cause. */
function asTaskError({ name, message, stack = "" }: Error): Error {
  return namedError(name, JSON.stringify({ errorType: name, errorMessage: message, trace: stack.split("\n") }));
}
