/** The AWS account that the stack is evaluated for, as Pulumi's mocks: what lookups find and what resources become. */
export const [accountId, region] = ["123456789012", "eu-west-1"];

const regional = (service, resource) => `arn:aws:${service}:${region}:${accountId}:${resource}`;
const iam = (resource) => `arn:aws:iam::${accountId}:${resource}`;

/** What AWS would add to each type of resource that the stack refers to. */
const outputsByType = {
  Api: ({ id }) => ({
    executionArn: regional("execute-api", id),
    apiEndpoint: `https://${id}.execute-api.${region}.amazonaws.com`,
  }),
  Bucket: ({ bucket }) => ({ arn: `arn:aws:s3:::${bucket}` }),
  Document: ({ name }) => ({ arn: regional("ssm", `document/${name}`) }),
  EventRule: ({ name }) => ({ arn: regional("events", `rule/${name}`) }),
  Function: ({ name }) => ({ arn: regional("lambda", `function:${name}`) }),
  InstanceProfile: ({ name }) => ({ arn: iam(`instance-profile/${name}`) }),
  LaunchTemplate: ({ id }) => ({ arn: regional("ec2", `launch-template/${id}`) }),
  LogGroup: ({ name }) => ({ arn: regional("logs", `log-group:${name}`) }),
  Policy: ({ name }) => ({ arn: iam(`policy/${name}`) }),
  Queue: ({ name }) => ({
    arn: regional("sqs", name),
    url: `https://sqs.${region}.amazonaws.com/${accountId}/${name}`,
  }),
  RandomBytes: () => ({ base64: Buffer.alloc(32).toString("base64") }),
  Role: ({ name }) => ({ arn: iam(`role/${name}`) }),
  SecurityGroup: ({ id }) => ({ arn: regional("ec2", `security-group/${id}`) }),
  StateMachine: ({ name }) => ({ arn: regional("states", `stateMachine:${name}`) }),
  Table: ({ name }) => ({ arn: regional("dynamodb", `table/${name}`) }),
  Topic: ({ name }) => ({ arn: regional("sns", name) }),
};

export function create({ type, name, inputs }) {
  const kind = type.split(":").at(-1);
  const state = { name, ...inputs, id: `${kind}-${name}`.toLowerCase() };
  return { ...state, ...(type.startsWith("sst:") ? {} : outputsByType[kind]?.(state)) };
}

function statementOf({ effect = "Allow", actions, resources, principals, conditions }) {
  return {
    Effect: effect,
    Action: actions,
    Resource: resources,
    Principal: principals && Object.fromEntries(principals.map(({ type, identifiers }) => [type, identifiers])),
    Condition: conditions && Object.fromEntries(conditions.map((it) => [it.test, { [it.variable]: it.values }])),
  };
}

const lookups = {
  getAvailabilityZones: () => ({ names: ["a", "b", "c"].map((zone) => region + zone) }),
  getCallerIdentity: () => ({ accountId }),
  getInstanceProfile: ({ name }) => ({ roleArn: iam(`role/${name}`) }),
  getPartition: () => ({ partition: "aws", dnsSuffix: "amazonaws.com" }),
  getPolicyDocument: ({ statements }) => ({
    statements,
    json: JSON.stringify({ Version: "2012-10-17", Statement: statements.map(statementOf) }),
  }),
  getRegion: () => ({ name: region, region }),
  getSubnet: () => ({ vpcId: "vpc-0123" }),
};

export function lookUp({ token, inputs }) {
  const find = lookups[token.split(":").at(-1)];
  if (!find) throw new Error(`The mocked account cannot answer ${token}.`);
  return find(inputs);
}
