import type { z } from "zod";
import type { Cluster, Provision, Resources } from "../plan.ts";
import { clusterName } from "./names.ts";
import { suggestion } from "./problems.ts";
import type { Place } from "./reading/place.ts";
import { defined, resourcesOf, split } from "./resources.ts";
import { ClusterFields, type ProvisionFields } from "./schema/cluster.ts";

/** A cluster as its workflow declares it, with the resources that its jobs start from. */
export interface Declared {
  cluster: Cluster;
  defaults: Resources;
}

export const plainCluster = (name: string): Cluster => ({
  name,
  scheduler: "shell",
  periodSeconds: 15,
  cleanup: false,
  files: [],
});

/** The workflow's clusters, each replaced whole by the one of its name in a clusters file. */
export function readClusters(section: Place, file?: Place): Map<string, Declared> {
  const places = new Map(section.entries());
  if (file) for (const [name, place] of replacements(file, [...places.keys()])) places.set(name, place);
  if (places.size === 0) return new Map([["local", { cluster: plainCluster("local"), defaults: {} }]]);
  return new Map([...places].map(([name, place]) => [name, readCluster(name, place)]));
}

/** One file may serve many workflows, so it may have clusters to spare. One that replaces nothing is a mistake. */
function replacements(file: Place, declared: string[]): [string, Place][] {
  const wrapped = file.has("clusters");
  for (const [key, place] of wrapped ? file.entries() : []) {
    if (key !== "clusters") place.refuseKey('a clusters file has nothing beside "clusters".');
  }
  const offered = (wrapped ? file.at("clusters") : file).entries();
  if (offered.length === 0) file.refuse("a clusters file is a map of clusters by name.");
  if (declared.length === 0) return offered;
  const used = offered.filter(([name]) => declared.includes(name));
  for (const [name, place] of offered.filter(([name]) => !declared.includes(name))) {
    if (used.length > 0) place.warn(`is not used: the workflow has no cluster ${name}.`);
    else place.refuseKey(`the workflow has no cluster of this name. ${suggestion(name, declared)}`);
  }
  return used;
}

function readCluster(name: string, place: Place): Declared {
  place.refuseKey(clusterName(name));
  const fields = place.read(ClusterFields);
  checkCombinations(fields, place);
  const defaults = resourcesOf(fields.defaults);
  const { allocations = 1, ...packed } = fields.pack ?? {};
  const { size, limit, queue } = split(defaults);
  const cluster: Cluster = {
    ...plainCluster(name),
    ...defined({
      scheduler: fields.scheduler ?? "shell",
      instance: fields.instance,
      user: fields.user,
      ssh: fields.ssh,
      jump: fields.jump,
      baseDir: fields.base_dir,
      setup: fields.setup,
      jobPrefix: fields.job_prefix,
      prometheus: fields.monitor?.prometheus,
      maxQueued: fields.max_queued,
      mpiLauncher: fields.mpi_launcher,
      pack: fields.pack && {
        allocations,
        resources: { ...size, ...queue, ...resourcesOf(packed), timeSeconds: packed.time ?? limit.timeSeconds ?? 3600 },
      },
      provision: fields.provision && provisionOf(fields.provision, place.at("provision")),
    }),
    ...(fields.monitor?.period && { periodSeconds: fields.monitor.period }),
    cleanup: fields.cleanup ?? false,
  };
  return { cluster, defaults };
}

function checkCombinations(fields: z.output<typeof ClusterFields>, place: Place): void {
  const scheduler = place.has("scheduler") ? fields.scheduler : "shell";
  const refuse = (key: string, message: string) => place.has(key) && place.at(key).refuseKey(message);
  if (place.has("provision")) {
    for (const key of ["ssh", "instance", "user"])
      refuse(key, "is for a cluster that exists already, and cannot go with provision.");
    refuse(
      "pack",
      "cannot go with provision. With scheduler: shell, provisioned nodes are shared between jobs already.",
    );
    if (scheduler === "pbs" || scheduler === "torque")
      refuse("scheduler", `a provisioned cluster runs shell or slurm, not ${scheduler}.`);
  } else {
    if (scheduler === "shell")
      refuse("pack", "needs slurm, pbs or torque. A shell cluster shares its CPUs between jobs already.");
    if (!place.has("instance")) refuse("user", "is the user on an SSM instance. For SSH, write ssh: user@host.");
  }
  if (!place.has("ssh")) refuse("jump", "is the way to an ssh destination, and there is none.");
  if (fields.user === "root") place.at("user").refuse("jobs never run as root. Name an ordinary user.");
  if (scheduler === "shell" && fields.monitor?.prometheus) {
    place.at("monitor", "prometheus").refuseKey("stands in for a scheduler's queue, and a shell cluster has none.");
  }
}

function provisionOf(fields: z.output<typeof ProvisionFields>, place: Place): Provision {
  const { count = 1, min_count: minCount = count } = fields;
  if (minCount > count) place.at("min_count").refuse(`${minCount} is more than count, which is ${count}.`);
  if (fields.idle_timeout && minCount === count)
    place.at("idle_timeout").warn("has no effect unless min_count is below count.");
  return defined({
    count,
    minCount,
    instanceTypes: fields.instance_type ?? [],
    headInstanceType: fields.head_instance_type,
    spot: fields.spot ?? false,
    maxLifetimeSeconds: fields.max_lifetime ?? 24 * 3600,
    idleTimeoutSeconds: fields.idle_timeout ?? 300,
    image: fields.image,
    subnets: fields.subnets,
    placementGroup: fields.placement_group ?? false,
    efa: fields.efa ?? false,
    diskGiB: fields.disk && Math.ceil(fields.disk / 1024),
    setup: fields.setup,
    instanceProfile: fields.instance_profile,
  });
}
