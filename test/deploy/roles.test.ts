import { readFileSync } from "node:fs";
import { expect, inject, test } from "vitest";
import { topology } from "#topology/index";
import { actionsOf } from "#topology/permissions";
import { deployment } from "./deployment.ts";
import { arn, requestsOf } from "./requests.ts";
import { isAllowed } from "./sst/simulate.js";

const lab = deployment("lab");
const { all, byArn, functionOf, settings } = lab;
const roleOf = (name) => byArn(functionOf(name).role);

/** Tests kill stacks, and one that is killed as it writes leaves half a line. */
function callIn(line) {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}

const lines = new Set(readFileSync(inject("trace"), "utf8").split("\n"));
const calls = [...lines].flatMap(callIn).filter(({ caller }) => caller in topology.functions);

/** By function. Requests that differ only below an object's first folder, or in an id, count as one. */
const requests = new Map(Object.keys(topology.functions).map((name) => [name, new Map()]));
for (const call of calls) {
  for (const request of requestsOf(call, lab)) {
    const kind = JSON.stringify(request).replace(/(:::[^/]+\/[^/]+\/|instance\/|execution:[\w-]+:)[^"]*/, "$1");
    requests.get(call.caller).set(kind, request);
  }
}

test("every call of the end-to-end suite is allowed by the role of the function that made it", async () => {
  const services = new Set(calls.map(({ service }) => service));
  expect([...services].sort()).toEqual(["dynamodb", "ec2", "events", "s3", "scheduler", "ssm", "states"]);
  const denied = [];
  for (const [name, made] of requests) {
    for (const request of made.values()) if (!(await isAllowed(roleOf(name), request))) denied.push([name, ...request]);
  }
  expect(denied).toEqual([]);

  // Which rare paths a suite takes is up to its timing, so this is reported. permissions.test.ts bounds the grants.
  const grants = Object.entries(topology.functions).flatMap(([name, { may }]) =>
    actionsOf(may).map((grant) => {
      const [action, prefix = ""] = grant.split(" ");
      const where = prefix === "allowed" ? ":::results" : action === "s3:ListBucket" ? "" : prefix;
      return [...requests.get(name).values()].some(([used, resource]) => used === action && resource.includes(where));
    }),
  );
  const callers = new Set(calls.map(({ caller }) => caller)).size;
  console.log(
    `${calls.length} different calls by ${callers} of ${requests.size} functions used ${grants.filter(Boolean).length} of ${grants.length} grants.`,
  );
});

const instance = arn("ec2", "instance/i-0123456789abcdef0");
const hybrid = arn("ssm", "managed-instance/mi-0123456789abcdef0");
const table = all("Table")[0].arn;
const forbidden = {
  "a command to an untagged instance": ["ssm:SendCommand", instance],
  "a command to an untagged hybrid node": ["ssm:SendCommand", hybrid],
  "a command to another stage's instance": ["ssm:SendCommand", instance, { "ssm:resourceTag/muster:stage": "lab-2" }],
  "AWS-RunShellScript": ["ssm:SendCommand", arn("ssm", "document/AWS-RunShellScript", "")],
  "another stage's document": ["ssm:SendCommand", arn("ssm", "document/muster-lab-2")],
  "changing the document": ["ssm:UpdateDocument", all("Document")[0].arn],
  "a session": ["ssm:StartSession", instance, { "ssm:resourceTag/muster:stage": "lab" }],
  "another stage's secret": ["ssm:GetParameters", arn("ssm", "parameter/muster/lab-2/secrets/key")],
  "any other parameter": ["ssm:GetParameters", arn("ssm", "parameter/database/password")],
  "writing a secret": ["ssm:PutParameter", arn("ssm", `parameter${settings.secretPrefix}key`)],
  "dropping the table": ["dynamodb:DeleteTable", table],
  "scanning the table": ["dynamodb:Scan", table],
  "another table": ["dynamodb:GetItem", arn("dynamodb", "table/payroll")],
  "reading a bucket that is not allowed": ["s3:GetObject", "arn:aws:s3:::payroll/2027.csv"],
  "writing a bucket that is not allowed": ["s3:PutObject", "arn:aws:s3:::results-2/lift.csv"],
  "opening the bucket": ["s3:PutBucketPolicy", all("Bucket")[0].arn],
  "tagging an instance into the stage": ["ec2:CreateTags", instance],
  "tagging a hybrid node into the stage": ["ssm:AddTagsToResource", hybrid],
  "terminating an untagged instance": ["ec2:TerminateInstances", instance],
  "terminating an attached head": ["ec2:TerminateInstances", instance, { "aws:ResourceTag/muster:stage": "lab" }],
  "launching without the stage's tag": [
    "ec2:RunInstances",
    instance,
    { "ec2:LaunchTemplate": all("LaunchTemplate")[0].arn },
  ],
  "launching in another network": [
    "ec2:RunInstances",
    arn("ec2", "subnet/subnet-9"),
    { "ec2:Vpc": arn("ec2", "vpc/vpc-9") },
  ],
  "passing another role": [
    "iam:PassRole",
    "arn:aws:iam::123456789012:role/Admin",
    { "iam:PassedToService": "ec2.amazonaws.com" },
  ],
  "starting another stage's run": ["states:StartExecution", arn("states", "stateMachine:muster-lab-2-run")],
  "another stage's schedule": ["scheduler:DeleteSchedule", arn("scheduler", "schedule/muster-lab-2/daily")],
  "an event under another's name": [
    "events:PutEvents",
    arn("events", "event-bus/default"),
    { "events:source": ["muster", "billing"] },
  ],
};

test.each(Object.entries(forbidden))("no role allows %s", async (_what, request) => {
  const verdicts = await Promise.all(
    all("Role").map(async (role) => ((await isAllowed(role, request)) ? role.name : [])),
  );
  expect(verdicts.flat()).toEqual([]);
});

test("roles have no managed policy and no wildcard action, and fit IAM's limit", () => {
  for (const { name, managedPolicyArns = [], inlinePolicies } of all("Role")) {
    const [{ policy }] = inlinePolicies;
    const wildcards = JSON.parse(policy).Statement.flatMap(({ Action }) => Action.filter((it) => it.includes("*")));
    expect([...managedPolicyArns, ...wildcards], name).toEqual([]);
    expect(policy.length, name).toBeLessThan(10_240);
  }
});

test("a node's role lets its agent work, and reads neither secrets nor objects", async () => {
  const node = all("Role").find(({ name }) => name === all("InstanceProfile")[0].role);
  const asked = [
    ["ssm:UpdateInstanceInformation", instance],
    ["ssmmessages:OpenControlChannel", "*"],
    ["ssm:GetParameters", arn("ssm", `parameter${settings.secretPrefix}key`)],
    ["s3:GetObject", `${all("Bucket")[0].arn}/tmp/key.secrets`],
  ];
  expect(await Promise.all(asked.map((request) => isAllowed(node, request)))).toEqual([true, true, false, false]);
});

test("options open what they name, and only where they are set", async () => {
  const production = deployment("production");
  const cases = [
    ["api/start-run", ["s3:GetObject", "arn:aws:s3:::results/wing.yaml"]],
    [
      "provision/launch",
      ["iam:PassRole", "arn:aws:iam::123456789012:role/solver", { "iam:PassedToService": "ec2.amazonaws.com" }],
    ],
  ];
  for (const [name, request] of cases) {
    const byDefault = production.byArn(production.functionOf(name).role);
    expect([await isAllowed(roleOf(name), request), await isAllowed(byDefault, request)]).toEqual([true, false]);
  }
});
