import type { Size } from "#core/allocator";
import { headTakesTasks } from "#core/fleet/instance-types";
import { jobUser, workerName } from "#core/fleet/names";
import type { Cluster, Provision } from "#core/plan";
import { lean } from "../library.ts";
import part from "../node/part.sh";
import { quote, sh } from "../shell-text.ts";
import boot from "./boot.sh";
import configure from "./configure.sh";
import node from "./node.sh";
import share from "./share.sh";
import slurm from "./slurm.sh";
import system from "./system.sh";

const assignments = (values: Record<string, string | number>) =>
  Object.entries(values).map(([name, value]) => `${name}=${quote(String(value))}`);

interface Boot {
  cluster: Cluster;
  provision: Provision;
  /** Unique to this cluster of this run. */
  marker: string;
  region: string;
  /** The file with the submitter's environment, on the local stack. */
  environment?: string;
  deadline: number;
  /** What each node that takes tasks has for certain. */
  size: Size;
  /** Absent for the head itself. */
  head?: { instanceId: string; address: string };
}

function slurmNodes({ cluster: { name }, provision, size: { cpus, memoryMiB, gpus } }: Boot) {
  const { count, minCount } = provision;
  const workers = Array.from({ length: count }, (_, n) =>
    n < minCount ? workerName(name, "st", n + 1) : workerName(name, "dy", n + 1 - minCount),
  );
  return {
    slurm_nodes: (headTakesTasks(provision) ? [name, ...workers] : workers).join(","),
    slurm_size: `CPUs=${cpus} RealMemory=${memoryMiB}${gpus > 0 ? ` Gres=gpu:${gpus}` : ""}`,
  };
}

/** It holds no secret: anyone on the instance can read it. */
export function userData(settings: Boot): string {
  const { cluster, provision, marker, region, deadline, head } = settings;
  const values = assignments({
    marker,
    region,
    environment: settings.environment ?? "",
    cluster: cluster.name,
    scheduler: cluster.scheduler,
    deadline: Math.floor(deadline / 1000),
    job_user: jobUser,
    head_id: head?.instanceId ?? "",
    head_address: head?.address ?? "",
    ...(cluster.scheduler === "slurm" && slurmNodes(settings)),
    setup: provision.setup ?? "",
  });
  return ["#!/bin/bash", ...values, ...[part, node, system, slurm, boot].map(lean)].join("\n");
}

export interface Member {
  instanceId: string;
  name: string;
  address: string;
  type: string;
  zone: string;
  cpus: number;
}

/** `version` grows with each table. The command returns once the `awaited` instances are up, or one has failed. */
export function configureCommand(version: number, members: Member[], awaited: string[], patienceSeconds: number) {
  const rows = members.map((m) => [m.instanceId, m.name, m.address, m.type, m.zone, m.cpus].join(" "));
  const values = { version, table: rows.join("\n"), awaited: awaited.join(" "), patience: patienceSeconds };
  return [...assignments(values), lean(configure)].join("\n");
}

/** `statuses` lacks the instances that have not reported. `failure` is about the first that has `failed`. */
export function readConfigure(stdout: string) {
  const [report = "", ...failure] = stdout.split("\n\n");
  const [baseDir = "", ...lines] = report.trim().split("\n");
  const statuses = new Map(lines.map((line) => [line.split(" ")[0], line.split(" ")[1]]));
  return { baseDir, statuses, failure: failure.join("\n\n").trim() };
}

/** Tells the nodes where the run's folder is. It needs `workdir` and `ledger`. */
export const shareCommand = (defaultBaseDir: string) => `${sh`runs=${defaultBaseDir}`}\n${lean(share)}`;
