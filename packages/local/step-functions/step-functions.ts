import type { StateMachine } from "asl-types";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Emit } from "../bus.ts";
import type { Counters } from "../control.ts";
import { type Invoke, namedError } from "../lambda.ts";
import { settings } from "../settings.ts";
import { jsonService, operation, ServiceError } from "../wire.ts";
import { compile } from "./definition.ts";
import { execute, maxDataBytes, type Outcome, tokenPrefix, type Waiting } from "./execution.ts";

interface Description extends Omit<Outcome, "status"> {
  executionArn: string;
  stateMachineArn: string;
  name: string;
  status: Outcome["status"] | "RUNNING";
  input: string;
  /** Epoch milliseconds, as in events; the API gives seconds. */
  startDate: number;
  stopDate?: number;
}

interface Host {
  definitions: Record<string, StateMachine>;
  invoke: Invoke;
  emit: Emit;
  counters: Counters;
  signal: AbortSignal;
}

const Data = z.string().refine((text) => Buffer.byteLength(text) <= maxDataBytes, "At most 256 KiB");
const Failure = { error: z.string().max(256).optional(), cause: z.string().max(32_768).optional() };
const taskToken = z.string().min(1).max(2048);

/** Step Functions. Executions live in memory alone: they hold only ids, and the tick starts them again. */
export function createStepFunctions({ definitions, invoke, emit, counters, signal }: Host) {
  const machines = new Map(
    Object.entries(definitions).map(([name, it]) => [settings.machinePrefix + name, compile(it)]),
  );
  const open = new Map<string, { description: Description; end(outcome: Outcome): void }>();
  const closed = new LRUCache<string, Description>({
    maxSize: 8 * 1024 * 1024,
    sizeCalculation: (description) => JSON.stringify(description).length,
  });
  const waiting: Waiting = new Map();
  signal.addEventListener("abort", () => {
    for (const { end } of open.values()) end({ status: "ABORTED" });
  });

  const announce = (detail: Description) =>
    emit({ source: "aws.states", "detail-type": "Step Functions Execution Status Change", detail });

  function start(stateMachineArn: string, name: string, input: string): Description {
    const machine = machines.get(stateMachineArn);
    if (!machine) throw new ServiceError("StateMachineDoesNotExist", `No state machine ${stateMachineArn}`);
    if (!/^[\w-]{1,80}$/.test(name)) throw new ServiceError("InvalidName", `Invalid Name: '${name}'`);
    parse(input, "InvalidExecutionInput");
    const executionArn = `${stateMachineArn.replace(":stateMachine:", ":execution:")}:${name}`;
    const earlier = open.get(executionArn)?.description ?? closed.get(executionArn);
    if (earlier?.status === "RUNNING" && earlier.input === input) return earlier;
    if (earlier) throw new ServiceError("ExecutionAlreadyExists", `Execution Already Exists: '${executionArn}'`);

    const description: Description = {
      executionArn,
      stateMachineArn,
      name,
      input,
      status: "RUNNING",
      startDate: Date.now(),
    };
    const onEnd = (outcome: Outcome) => {
      const ended = { ...description, ...outcome, stopDate: Date.now() };
      open.delete(executionArn);
      closed.set(executionArn, ended);
      announce(ended);
    };
    const end = execute(machine, { Id: executionArn, Name: name }, input, { invoke, waiting, counters, onEnd });
    open.set(executionArn, { description, end });
    announce(description);
    return description;
  }

  function describe(executionArn: string) {
    const found = open.get(executionArn)?.description ?? closed.get(executionArn);
    if (!found) throw new ServiceError("ExecutionDoesNotExist", `Execution Does Not Exist: '${executionArn}'`);
    return { ...found, startDate: found.startDate / 1000, stopDate: found.stopDate && found.stopDate / 1000 };
  }

  function takeTask(token: string) {
    const task = waiting.get(token);
    if (waiting.delete(token) && task) return task;
    throw new ServiceError(token.startsWith(tokenPrefix) ? "TaskTimedOut" : "InvalidToken", "No task has this token.");
  }

  const standIn = jsonService({
    StartExecution: operation(
      z.object({ stateMachineArn: z.string(), name: z.string().optional(), input: Data.default("{}") }),
      ({ stateMachineArn, name = crypto.randomUUID(), input }) => {
        const { executionArn, startDate } = start(stateMachineArn, name, input);
        return { executionArn, startDate: startDate / 1000 };
      },
    ),
    DescribeExecution: operation(z.object({ executionArn: z.string() }), ({ executionArn }) => describe(executionArn)),
    StopExecution: operation(z.object({ executionArn: z.string(), ...Failure }), ({ executionArn, ...failure }) => {
      open.get(executionArn)?.end({ status: "ABORTED", ...failure });
      return { stopDate: describe(executionArn).stopDate };
    }),
    SendTaskSuccess: operation(z.object({ taskToken, output: Data }), ({ taskToken, output }) => {
      const result = parse(output, "InvalidOutput");
      takeTask(taskToken).resolve(result);
      return {};
    }),
    SendTaskFailure: operation(z.object({ taskToken, ...Failure }), ({ taskToken, error = "", cause = "" }) => {
      takeTask(taskToken).reject(namedError(error, cause));
      return {};
    }),
  });

  return { standIn, start, running: () => [...open.keys()] };
}

function parse(text: string, errorName: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ServiceError(errorName, String(error));
  }
}
