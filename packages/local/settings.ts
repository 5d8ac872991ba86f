import { userInfo } from "node:os";
import type { Settings } from "#services/stage";
import { scheduleTarget } from "#topology/areas/schedules";

export const region = "us-east-1";
export const account = "000000000000";

/** Nothing connects to it: SDK calls stay in the process, and signed URLs go over the socket. */
export const endpoint = "http://muster.localhost";

export const thisMachine = "mi-00000000000000000";

export const settings: Settings = {
  stage: "local",
  table: "muster",
  bucket: "muster-local",
  bus: "default",
  document: "muster-local",
  machinePrefix: `arn:aws:states:${region}:${account}:stateMachine:muster-`,
  secretPrefix: "/muster/local/secrets/",
  defaultInstance: thisMachine,
  schedules: {
    group: "muster-local",
    role: `arn:aws:iam::${account}:role/muster-local`,
    target: `arn:aws:lambda:${region}:${account}:function:${scheduleTarget}`,
    deadLetters: `arn:aws:sqs:${region}:${account}:muster-local`,
  },
  fleet: {
    launchTemplate: "lt-local",
    securityGroup: "sg-local",
    subnets: ["subnet-local-a", "subnet-local-b"],
    instanceProfiles: ["*"],
  },
  allowed: { buckets: ["*"], networks: ["0.0.0.0/0", "::/0"] },
};

export const user = userName();

/** A container may run under an id that has no name. */
function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return process.env.USER ?? `${process.getuid?.()}`;
  }
}
