import { accountId } from "./names.ts";

type Text = $util.Input<string>;

export interface Statement {
  Effect: "Allow";
  Action: string[];
  Resource: Text[];
  Condition?: Record<string, Record<string, Text | Text[]>>;
}

export function allow(actions: string | string[], Resource: Text[], Condition?: Statement["Condition"]): Statement {
  return { Effect: "Allow", Action: [actions].flat(), Resource, Condition };
}

export const policyOf = (Statement: object[]) => $jsonStringify({ Version: "2012-10-17", Statement });

/** These say on whose behalf they assume a role, so another account's resource cannot borrow it. */
const namesSource = ["scheduler", "ssm", "states"];

/** A role for one AWS service, which allows these statements and nothing else. */
export function serviceRole(name: string, service: string, statements: Statement[]) {
  const trust = {
    Effect: "Allow",
    Action: "sts:AssumeRole",
    Principal: { Service: `${service}.amazonaws.com` },
    ...(namesSource.includes(service) && { Condition: { StringEquals: { "aws:SourceAccount": accountId } } }),
  };
  return new aws.iam.Role(name, {
    assumeRolePolicy: policyOf([trust]),
    inlinePolicies: [{ name: "inline", policy: policyOf(statements) }],
  });
}
