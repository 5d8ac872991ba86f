import { at, type Cluster, type Container, type Job, type Plan, type Role, shapeOf } from "#core/plan";
import { secretsOfJobs, secretsPath } from "#core/secrets";
import container from "./job/container.sh";
import member from "./job/member.sh";
import mpi from "./job/mpi.sh";
import roles from "./job/roles.sh";
import secrets from "./job/secrets.sh";
import setup from "./job/setup.sh";
import { quote, quotePath, sh } from "./shell-text.ts";

const library = { container, member, mpi, roles, secrets, setup };

/** The files that a cluster's job scripts expect in the run's `.muster/bin`. */
export function jobHelpers(plan: Plan, cluster: Cluster): Record<string, string> {
  const jobs = plan.jobs.filter((job) => job.cluster === cluster.name);
  const needed = new Set(jobs.flatMap((job) => partsOf(cluster, job)));
  if (needed.has("roles")) needed.add("member");
  return Object.fromEntries([...needed].map((part) => [`${part}.sh`, library[part]]));
}

/** What bash runs for each task of a job. A plain job reads no other file and starts no other process. */
export function jobScript(plan: Plan, job: Job): string {
  const cluster = at(plan.clusters, job.cluster);
  const parts = partsOf(cluster, job);
  const values = { ...plan.inputs, ...job.env };
  return [
    "set -eo pipefail",
    ...parts.map((part) => `source "$MUSTER_WORKDIR/.muster/bin/${part}.sh"`),
    ...(parts.includes("secrets") ? maskLines(job) : []),
    ...(job.modules.length > 0 || /\b(module|ml)\b/.test(cluster.setup ?? "") ? ["muster_find_modules"] : []),
    ...sizeLines(cluster, job),
    ...Object.entries(values).flatMap(([name, value]) => {
      if (typeof value === "string") return sh`export ${name}=${value}`;
      return "secret" in value ? sh`muster_secret ${name} ${value.secret}; export ${name}` : [];
    }),
    ...(cluster.setup ? ["muster_begin_setup", sh`eval ${cluster.setup}`, "muster_end_setup"] : []),
    ...job.modules.map((module) => sh`muster_module ${module}`),
    ...(parts.includes("mpi") ? [`muster_mpi ${launcherOf(cluster)}`] : []),
    ...(job.container ? containerLines(job.container, job, Object.keys(values)) : []),
    ...bodyLines(job),
    "",
  ].join("\n");
}

function partsOf(cluster: Cluster, job: Job): (keyof typeof library)[] {
  const parts: (keyof typeof library)[] = [];
  if (secretsOfJobs([job]).length > 0) parts.push("secrets");
  if (job.mpi || cluster.mpiLauncher || shapeOf(job.resources).ranks > 1) parts.push("mpi");
  if (job.container) parts.push("container");
  if ("roles" in job.body) parts.push("roles");
  const prepares = parts.length > 0 || cluster.setup || job.modules.length > 0 || "script" in job.body;
  return prepares ? ["setup", ...parts] : [];
}

/** A login's password is masked by itself too. */
function maskLines(job: Job): string[] {
  const login = job.container?.auth ? [`password:${job.container.auth.secret}`] : [];
  const names = [...secretsOfJobs([job]), ...login];
  return [sh`muster_secrets=${secretsPath(job.cluster)} muster_masked=(${names})`, 'muster_mask "${1-}"', "set --"];
}

/** Slurm's batch script has already exported what it granted, which a script's own lines may have decided. */
function sizeLines({ scheduler }: Cluster, job: Job): string[] {
  const { nodes, ranks, cpus } = shapeOf(job.resources);
  const sizes = { NODES: nodes, RANKS: ranks, CPUS: cpus, MPIRUN: `mpirun -n ${ranks}` };
  const words = Object.entries(sizes).map(([name, size]) =>
    scheduler === "slurm" ? `MUSTER_${name}="\${MUSTER_${name}:-${size}}"` : sh`MUSTER_${name}=${size}`,
  );
  // Scripts written for a scheduler begin by changing to the folder that they were submitted from.
  const home = scheduler === "slurm" ? "SLURM_SUBMIT_DIR" : "PBS_O_WORKDIR";
  const homes = scheduler !== "shell" ? [home] : "script" in job.body ? ["SLURM_SUBMIT_DIR", "PBS_O_WORKDIR"] : [];
  return [
    sh`export MUSTER_JOB=${job.name} MUSTER_TASK_COUNT=${job.taskCount}`,
    `export ${words.join(" ")}`,
    ...homes.map((name) => `export ${name}="$PWD"`),
  ];
}

function launcherOf({ mpiLauncher }: Cluster): string {
  if (!mpiLauncher) return "";
  return quotePath(/(^|\s)-(n|np|-ntasks)\b/.test(mpiLauncher) ? mpiLauncher : `${mpiLauncher} -n $MUSTER_RANKS`);
}

function containerLines({ image, volumes, home, shmMiB, auth }: Container, job: Job, variables: string[]): string[] {
  const sizes = [job.resources, ...("roles" in job.body ? job.body.roles.map((role) => role.resources) : [])];
  const flags = [
    ...volumes.map((volume) => `--bind ${quotePath(volume)}`),
    ...(home ? [`--home ${quotePath(home)}`] : []),
    ...(sizes.some(({ gpus }) => gpus) ? ["--nv"] : []),
  ];
  return [
    ...(shmMiB ? [sh`muster_shared_memory ${shmMiB}`] : []),
    `muster_container ${quotePath(image)} ${quote(auth?.secret ?? "")} ${quote(variables.join(" "))} ${flags.join(" ")}`,
  ];
}

function bodyLines({ body, mpi, container }: Job): string[] {
  const inside = container ? ['"${muster_inside[@]}"'] : [];
  const start = ["exec", ...(mpi ? ['"${muster_launcher[@]}"'] : []), ...inside].join(" ");
  if ("roles" in body) return [...body.roles.map((role) => roleLine(role, inside.join(""))), "muster_roles"];
  if ("script" in body)
    return [sh`muster_script ${body.script}`, `${start} "\${muster_command[@]}" ${sh`${body.args}`}`];
  return [mpi || container ? `${start} ${bashOf(body.run)}` : body.run];
}

function roleLine({ name, count, minSucceeded = 0, minFailed, resources, ports, run }: Role, inside: string): string {
  const labels = Object.entries(ports).map(([label, many]) => `${label}=${many}`);
  const settings = sh`${name} ${count} ${minSucceeded} ${minFailed} ${shapeOf(resources).cpus} ${labels.join(" ")}`;
  return `muster_role ${settings} ${inside} ${bashOf(run)}`;
}

function bashOf(run: string): string {
  return sh`bash -eo pipefail -c ${run}`;
}
