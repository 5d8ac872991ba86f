import { options } from "./options.ts";

export const { stage } = options;

export const [{ accountId }, { region }, { partition }] = await Promise.all([
  aws.getCallerIdentity({}),
  aws.getRegion({}),
  aws.getPartition({}),
]);

export const arn = (service: string, resource: string, owner = accountId) =>
  `arn:${partition}:${service}:${region}:${owner}:${resource}`;

/** Functions and machines name each other in a circle, so their names are fixed and their ARNs known beforehand. */
export const stackName = `muster-${stage}`;

export const functionName = (name: string) => `${stackName}-${name.replace("/", "-")}`;
export const functionArn = (name: string) => arn("lambda", `function:${functionName(name)}`);
export const machineArn = (name: string) => arn("states", `stateMachine:${stackName}-${name}`);

export const secretPrefix = `/muster/${stage}/secrets/`;

/** Pulumi's name for a thing: `run/hand-over` gives `RunHandOver`. */
export const logical = (name: string) => name.replace(/(?:^|\W)(\w)/g, (_, letter: string) => letter.toUpperCase());
