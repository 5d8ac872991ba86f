import { execFileSync } from "node:child_process";
import { scheduleTarget } from "#topology/areas/schedules";
import { topology } from "#topology/index";
import { actionsOf } from "#topology/permissions";
import type { FunctionSpec } from "#topology/types";
import { arn, functionName, logical } from "./names.ts";
import { statementsFor } from "./policies.ts";
import { allow, policyOf } from "./roles.ts";
import { settings } from "./settings.ts";
import { deadLetters } from "./storage.ts";

// Not SST's bundler, which cannot run offline: this way the bundles that are tested are the ones that are deployed.
const bundles = `${$cli.paths.work}/bundles`;
execFileSync(process.execPath, ["scripts/bundle-functions.js", bundles, ...Object.keys(topology.functions)], {
  cwd: $cli.paths.root,
});

/** Nobody waits for these, so Lambda tries each twice more and then gives its event to the dead letters. */
const unattended = new Set<string>([
  scheduleTarget,
  ...topology.rules.flatMap(({ target }) => ("function" in target ? target.function : [])),
]);

function deploy(name: string, { may, timeoutSeconds = 60, memoryMiB = 1024 }: FunctionSpec) {
  const logs = arn("logs", `log-group:/aws/lambda/${functionName(name)}:*`);
  const policy = policyOf([
    ...actionsOf(may).flatMap(statementsFor),
    allow(["logs:CreateLogStream", "logs:PutLogEvents"], [logs]),
    ...(unattended.has(name) ? [allow("sqs:SendMessage", [deadLetters.arn])] : []),
  ]);
  return new sst.aws.Function(logical(name), {
    name: functionName(name),
    bundle: `${bundles}/${name}`,
    handler: "index.handler",
    runtime: "nodejs24.x",
    architecture: "arm64",
    timeout: `${timeoutSeconds} seconds`,
    memory: `${memoryMiB} MB`,
    environment: { MUSTER_SETTINGS: $jsonStringify(settings) },
    logging: { retention: "1 month" },
    dev: false,
    // What is called every minute has its retry in the next call.
    retries: unattended.has(name) ? 2 : 0,
    transform: {
      role: { inlinePolicies: [{ name: "inline", policy }], managedPolicyArns: [] },
      eventInvokeConfig: unattended.has(name)
        ? { destinationConfig: { onFailure: { destination: deadLetters.arn } } }
        : {},
    },
  });
}

export const functions = Object.fromEntries(
  Object.entries(topology.functions).map(([name, spec]) => [name, deploy(name, spec)]),
);
