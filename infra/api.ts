import { at } from "#core/plan";
import { topology } from "#topology/index";
import { functions } from "./functions.ts";
import { allow, policyOf } from "./roles.ts";

export const api = new sst.aws.ApiGatewayV2("Api", {
  cors: false,
  transform: { stage: { defaultRouteSettings: { throttlingRateLimit: 50, throttlingBurstLimit: 100 } } },
});

for (const { route, function: name } of topology.routes) {
  api.route(`${route.method} ${route.path}`, at(functions, name).arn, { auth: { iam: true } });
}

/** All that a person or a pipeline needs to use this stage. */
export const operatorPolicy = new aws.iam.Policy("Operator", {
  policy: policyOf([allow("execute-api:Invoke", [$concat(api.nodes.api.executionArn, "/*")])]),
});
