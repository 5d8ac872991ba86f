import { runSimulation } from "@cloud-copilot/iam-simulate";
import { accountId } from "./account.js";

/** The simulator wants an account in every ARN of SSM, and AWS's own documents and parameters have none. */
const owned = (text) => text.replaceAll(/(:ssm:[\w-]+:):/g, "$1aws:");

/** Whether a role's own policies allow a request. A policy or request that IAM would not understand throws. */
export async function isAllowed(role, [action, resource, contextVariables = {}]) {
  const result = await runSimulation(
    {
      request: { principal: role.arn, action, resource: { resource: owned(resource), accountId }, contextVariables },
      identityPolicies: role.inlinePolicies.map(({ name, policy }) => ({ name, policy: JSON.parse(owned(policy)) })),
      serviceControlPolicies: [],
      resourceControlPolicies: [],
    },
    {},
  );
  if (result.resultType === "error") throw new Error(`${action} on ${resource}: ${JSON.stringify(result.errors)}`);
  return result.overallResult === "Allowed";
}
