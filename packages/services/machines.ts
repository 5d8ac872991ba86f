import {
  DescribeExecutionCommand,
  SendTaskSuccessCommand,
  SFNClient,
  StartExecutionCommand,
} from "@aws-sdk/client-sfn";
import { at } from "#core/plan";
import { machineOf } from "#core/run/chores";
import type { Snapshot } from "#core/run/state";
import type { MachineName } from "#topology/types";
import { unless } from "./errors.ts";
import type { Stage } from "./stage.ts";

/** Step Functions starts one execution for a name, however often it is asked. */
export async function startExecution(
  stage: Stage,
  machine: MachineName,
  name: string | undefined,
  input: object,
): Promise<void> {
  const start = new StartExecutionCommand({
    stateMachineArn: stage.settings.machinePrefix + machine,
    name,
    input: JSON.stringify(input),
  });
  await stage.client(SFNClient).send(start).catch(unless("ExecutionAlreadyExists"));
}

export function startChore(stage: Stage, { plan, run }: Snapshot, number: number): Promise<void> {
  const { action, cluster, execution } = at(run.chores, number);
  const existing = at(plan.clusters, cluster).provision ? "provisioned" : "existing";
  const kind = run.simulated ? "simulated" : existing;
  return startExecution(stage, machineOf[action], execution, { runId: run.id, chore: number, action, kind });
}

/** Has no status for an execution that never started, or that a local stack forgot when it was killed. */
export async function describeExecution(stage: Stage, machine: MachineName, name: string) {
  const executionArn = `${stage.settings.machinePrefix.replace(":stateMachine:", ":execution:")}${machine}:${name}`;
  const describe = new DescribeExecutionCommand({ executionArn });
  const { status, cause = "" } =
    (await stage.client(SFNClient).send(describe).catch(unless("ExecutionDoesNotExist"))) ?? {};
  return { status, cause: messageIn(cause).slice(0, 500) };
}

/** A function's error reaches its state machine as JSON in the cause. Whoever stops an execution may write anything. */
export function messageIn(cause: string): string {
  try {
    const { errorMessage } = JSON.parse(cause);
    return typeof errorMessage === "string" ? errorMessage : cause;
  } catch {
    return cause;
  }
}

/** A token that has been used, has timed out or has lost its execution is no error. */
export async function resolveToken(stage: Stage, taskToken: string, output: object = {}): Promise<void> {
  const success = new SendTaskSuccessCommand({ taskToken, output: JSON.stringify(output) });
  await stage
    .client(SFNClient)
    .send(success)
    .catch(unless("TaskTimedOut", "TaskDoesNotExist", "InvalidToken"));
}
