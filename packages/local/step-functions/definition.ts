import type { StateMachine } from "asl-types";
import { StateMachine as Interpreter, type StateMachineDefinition } from "aws-local-stepfunctions";

/** What each Task state's handler is given. */
export interface TaskInput {
  resource: string;
  parameters: unknown;
  timeoutSeconds: number;
}

export interface Machine {
  interpreter: Interpreter;
  taskStates: string[];
}

/** The interpreter's timers overflow past 24 days. */
const longestTimeoutSeconds = 24 * 86_400;

/**
 * The interpreter tells a handler neither its resource nor its time limit, and reads `TimeoutSecondsPath` from the
 * parameters where AWS reads it from the input. So every Task's parameters are wrapped as a `TaskInput`.
 */
export function compile(source: StateMachine): Machine {
  const definition: StateMachineDefinition = JSON.parse(JSON.stringify(source));
  const taskStates: string[] = [];
  for (const [name, state] of Object.entries(definition.States)) {
    if (state.Type !== "Task") continue;
    taskStates.push(name);
    const { Resource, Parameters, TimeoutSeconds = longestTimeoutSeconds, TimeoutSecondsPath } = state;
    state.Parameters = {
      resource: Resource,
      ...(Parameters ? { parameters: Parameters } : { "parameters.$": "$" }),
      ...(TimeoutSecondsPath ? { "timeoutSeconds.$": TimeoutSecondsPath } : { timeoutSeconds: TimeoutSeconds }),
    };
    state.TimeoutSecondsPath = "$.timeoutSeconds";
  }
  // Validation takes 0.4 s; the tests do it.
  return { interpreter: new Interpreter(definition, { validationOptions: { noValidate: true } }), taskStates };
}
