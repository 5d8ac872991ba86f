import type { Submission } from "../api/submission.ts";
import { type Cluster, type Job, type Plan, type Resources, shapeOf } from "../plan.ts";
import { plainCluster } from "./clusters.ts";
import { distinct } from "./files.ts";
import { defined, split } from "./resources.ts";
import { formatSize } from "./units.ts";

type Machine = NonNullable<Submission["local"]>;

const isHere = ({ scheduler, ssh, instance, provision }: Cluster) =>
  scheduler === "shell" && !ssh && !instance && !provision;

/** The plan for `--local`: one shell cluster, with jobs cut to the machine's size, and a warning for each kind of change. */
export function onThisMachine(plan: Plan, machine: Machine): { plan: Plan; warnings: string[] } {
  const clusters = Object.values(plan.clusters);
  const kept = clusters.length === 1 ? clusters.find(isHere) : undefined;
  const cluster = kept ?? { ...plainCluster("local"), files: distinct(clusters.flatMap(({ files }) => files)) };
  const changes = new Map<string, Set<string>>();
  const jobs = plan.jobs.map((job) => {
    const note = (change: string) => changes.set(change, (changes.get(change) ?? new Set<string>()).add(job.name));
    return { ...fitted(job, machine, note), cluster: cluster.name };
  });
  const warnings = [...changes].map(([change, names]) => `--local: ${change} for ${some([...names])}.`);
  if (!kept) {
    const names = some(clusters.map(({ name }) => name));
    warnings.unshift(
      `--local: the jobs of ${names} run on this machine, as the cluster "local", without the clusters' setup and settings.`,
    );
  }
  return { plan: { ...plan, clusters: { [cluster.name]: cluster }, jobs }, warnings };
}

const some = (names: string[]) =>
  names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");

function fitted(job: Job, machine: Machine, note: (change: string) => void): Job {
  const { limit, queue } = split(job.resources);
  if (job.modules.length > 0) note("modules are left out");
  if (Object.keys(queue).length > 0) note(`scheduler settings (${Object.keys(queue).join(", ")}) are left out`);
  const retry = job.retry?.memoryMiB
    ? { ...job.retry, memoryMiB: Math.min(job.retry.memoryMiB, machine.memoryMiB) }
    : job.retry;
  if (!("roles" in job.body))
    return defined({ ...job, modules: [], retry, resources: { ...capped(job.resources, machine, note), ...limit } });

  // All members run at once, so they share the machine in proportion to what they asked for.
  const { roles } = job.body;
  const share = (key: keyof Machine, resources: Resources) => {
    const asked = roles.reduce((sum, role) => sum + role.count * shapeOf(role.resources)[key], 0);
    return asked > machine[key] ? Math.floor((shapeOf(resources)[key] * machine[key]) / asked) : machine[key];
  };
  const shared = roles.map(({ resources, ...role }) => {
    const part = {
      cpus: share("cpus", resources) || 1,
      gpus: share("gpus", resources),
      memoryMiB: share("memoryMiB", resources) || 1,
    };
    const fit = capped(resources, part, note);
    // Members that name no CPUs take turns on them.
    return { ...role, resources: share("cpus", resources) > 0 ? fit : defined({ ...fit, cpus: undefined }) };
  });
  return { ...job, modules: [], resources: limit, body: { roles: shared } };
}

function capped(resources: Resources, machine: Machine, note: (change: string) => void): Resources {
  const cap = (name: string, asked: number | undefined, most: number, format: (most: number) => string = String) => {
    if (asked === undefined || asked <= most) return asked;
    note(`${name} is capped at ${format(most)}`);
    return most;
  };
  const shape = shapeOf(resources);
  cap("nodes", shape.nodes, 1);
  const ranks = cap("ranks", shape.ranks > 1 ? shape.ranks : resources.ranks, machine.cpus);
  return defined({
    ranks,
    cpus: cap("cpus", resources.cpus, Math.floor(machine.cpus / (ranks ?? 1))),
    gpus: cap("gpus", resources.gpus, machine.gpus) || undefined,
    memoryMiB: cap("memory", resources.memoryMiB, machine.memoryMiB, formatSize),
  });
}
