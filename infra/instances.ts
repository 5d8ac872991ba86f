import { readFileSync } from "node:fs";
import { stackName } from "./names.ts";
import { allow, policyOf, serviceRole } from "./roles.ts";

const script = readFileSync(`${$cli.paths.root}/packages/schedulers/node/document.sh`, "utf8");

/** The one way that a command reaches an instance. No quote fits the pattern, so `parts` cannot leave its variable. */
export const document = new aws.ssm.Document("Document", {
  name: stackName,
  documentType: "Command",
  content: JSON.stringify({
    schemaVersion: "2.2",
    description: "Runs Muster's commands as a user other than root.",
    parameters: {
      parts: { type: "String", allowedPattern: "^[A-Za-z0-9+/=:._@ -]+$" },
      executionTimeout: { type: "String", allowedPattern: "^[0-9]+$", default: "3600" },
    },
    mainSteps: [
      {
        name: "parts",
        action: "aws:runShellScript",
        inputs: { timeoutSeconds: "{{ executionTimeout }}", runCommand: script.split("\n") },
      },
    ],
  }),
});

/** Jobs can use their node's role, and AWS's own policy for the agent would let them read every parameter. */
const agent = [
  allow(["ssm:UpdateInstanceInformation", "ssm:ListInstanceAssociations"], ["*"]),
  allow(
    ["CreateControlChannel", "OpenControlChannel", "CreateDataChannel", "OpenDataChannel"].map(
      (call) => `ssmmessages:${call}`,
    ),
    ["*"],
  ),
  allow(
    ["GetEndpoint", "GetMessages", "AcknowledgeMessage", "DeleteMessage", "FailMessage", "SendReply"].map(
      (call) => `ec2messages:${call}`,
    ),
    ["*"],
  ),
];

/** For the role of an existing cluster's head, or of an instance profile that workflows may name. */
export const agentPolicy = new aws.iam.Policy("Agent", { policy: policyOf(agent) });

/** For a hybrid activation, by which a site's own machine joins SSM. */
export const hybridRole = serviceRole("HybridNode", "ssm", agent);

export const nodeRole = serviceRole("Node", "ec2", agent);

/** The image, type, network and user data come with each launch. */
export const launchTemplate = new aws.ec2.LaunchTemplate("Node", {
  namePrefix: `${stackName}-`,
  iamInstanceProfile: { arn: new aws.iam.InstanceProfile("Node", { role: nodeRole.name }).arn },
  metadataOptions: { httpEndpoint: "enabled", httpTokens: "required", httpPutResponseHopLimit: 1 },
  instanceInitiatedShutdownBehavior: "terminate",
});
