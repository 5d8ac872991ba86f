import { at } from "#core/plan";
import { patternOf, topology } from "#topology/index";
import type { Rule } from "#topology/types";
import { functions } from "./functions.ts";
import { machines } from "./machines.ts";
import { logical, stackName } from "./names.ts";
import { allow, policyOf, serviceRole } from "./roles.ts";
import { settings } from "./settings.ts";
import { deadLetters } from "./storage.ts";

/** Gives a rule the right to reach its target. */
function reach({ name, target }: Rule, ruleArn: $util.Output<string>) {
  if ("machine" in target) {
    const { arn } = at(machines, target.machine);
    return { arn, roleArn: serviceRole(logical(name), "events", [allow("states:StartExecution", [arn])]).arn };
  }
  const callee = at(functions, target.function);
  new aws.lambda.Permission(logical(name), {
    action: "lambda:InvokeFunction",
    function: callee.name,
    principal: "events.amazonaws.com",
    sourceArn: ruleArn,
  });
  return { arn: callee.arn };
}

const ruleArns = topology.rules.map((rule) => {
  const { name, arn } = new aws.cloudwatch.EventRule(logical(rule.name), {
    name: `${stackName}-${rule.name}`,
    eventPattern: settings.apply((known) => patternOf(rule, known)),
  });
  new aws.cloudwatch.EventTarget(logical(rule.name), {
    rule: name,
    ...reach(rule, arn),
    retryPolicy: { maximumEventAgeInSeconds: 3600, maximumRetryAttempts: 185 },
    deadLetterConfig: { arn: deadLetters.arn },
  });
  return arn;
});

new aws.sqs.QueuePolicy("DeadLetters", {
  queueUrl: deadLetters.url,
  policy: policyOf([
    {
      ...allow("sqs:SendMessage", [deadLetters.arn], { ArnEquals: { "aws:SourceArn": ruleArns } }),
      Principal: { Service: "events.amazonaws.com" },
    },
  ]),
});

for (const name of topology.everyMinute) {
  new sst.aws.CronV2(logical(`${name}-timer`), { function: at(functions, name).arn, schedule: "rate(1 minute)" });
}
