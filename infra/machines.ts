import { at } from "#core/plan";
import { machines as definitions } from "#statemachines/index";
import type { Machine } from "#statemachines/states";
import { functions } from "./functions.ts";
import { functionArn, logical, partition, stackName } from "./names.ts";
import { allow, serviceRole } from "./roles.ts";

/** Not SST's own component, which writes definitions its own way and grants `events:*`. */
function deploy(name: string, define: Machine) {
  const called = new Set<string>();
  const definition = define((callee) => {
    called.add(callee);
    return functionArn(callee);
  });
  const callees = [...called].map((callee) => at(functions, callee).arn);
  return new aws.sfn.StateMachine(logical(name), {
    name: `${stackName}-${name}`,
    definition: JSON.stringify(definition).replaceAll("arn:aws:states:::", `arn:${partition}:states:::`),
    roleArn: serviceRole(logical(`${name}-machine`), "states", [allow("lambda:InvokeFunction", callees)]).arn,
  });
}

export const machines = Object.fromEntries(
  Object.entries(definitions).map(([name, define]) => [name, deploy(name, define)]),
);
