import type { Settings } from "#services/stage";
import { document, launchTemplate } from "./instances.ts";
import { machineArn, secretPrefix, stage } from "./names.ts";
import { securityGroup, subnets } from "./network.ts";
import { options } from "./options.ts";
import { schedules } from "./scheduler.ts";
import { bucket, table } from "./storage.ts";

/** AWS's own events reach only the default bus. */
export const settings: $util.Output<Settings> = $output({
  stage,
  table: table.name,
  bucket: bucket.name,
  bus: "default",
  document: document.name,
  machinePrefix: machineArn(""),
  secretPrefix,
  schedules,
  fleet: {
    launchTemplate: launchTemplate.id,
    securityGroup: securityGroup.id,
    subnets,
    instanceProfiles: options.MUSTER_INSTANCE_PROFILES,
  },
  allowed: { buckets: options.MUSTER_BUCKETS, networks: options.MUSTER_NETWORKS },
});
