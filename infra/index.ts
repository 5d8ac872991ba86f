import { alarmTopic } from "./alarms.ts";
import { api, operatorPolicy } from "./api.ts";
import "./events.ts";
import { agentPolicy, hybridRole } from "./instances.ts";
import { machineArn, secretPrefix } from "./names.ts";
import { bucket } from "./storage.ts";

/** What `sst deploy` prints. */
export const outputs = {
  api: api.url,
  operatorPolicy: operatorPolicy.arn,
  runMachine: machineArn("run"),
  secretPrefix,
  bucket: bucket.name,
  agentPolicy: agentPolicy.arn,
  hybridRole: hybridRole.name,
  alarmTopic: alarmTopic.arn,
};
