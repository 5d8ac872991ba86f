import { at, type Cluster, type Job, type Plan, type Resources, shapeOf } from "#core/plan";
import { schedulerOf } from "../adapters.ts";
import { jobHelpers, jobScript } from "../job-script.ts";
import { lean, writeFunction } from "../library.ts";
import { quotePath, sh } from "../shell-text.ts";
import probes from "./probes.sh";
import world from "./world.sh";

/** How many different requests, and how many different sets of modules, are tried. The reply has to stay short. */
const variantLimit = 8;

const tools = ["setsid", "tar", "curl", "timeout", "base64"];

const containerRuntime = "apptainer --version 2>/dev/null || singularity --version";

/** Bash for a cluster's head, which tries what its jobs will need and leaves nothing behind. `name` is unique. */
export function checkCommand(plan: Plan, cluster: Cluster, name: string, waitSeconds: number): string {
  const jobs = plan.jobs
    .filter((job) => job.cluster === cluster.name)
    .map(({ fallbacks, ...job }) => ({ ...job, resources: { ...fallbacks, ...job.resources } }));
  const trials = trialsOf(jobs);
  const helpers = jobHelpers({ ...plan, jobs: trials.map(({ job }) => job) }, cluster);
  const start = [
    lean(probes),
    'cd "${0%/*}" && touch begun && {',
    "probe shared '' uname -n",
    ...trials.map(({ kind, job }, n) => sh`probe ${kind} ${job.name} run_script trial-${n}.sh`),
    "} >found",
    "mv found findings",
  ];
  const files = {
    ...Object.fromEntries(Object.entries(helpers).map(([file, text]) => [`.muster/bin/${file}`, text])),
    ...Object.fromEntries(trials.map(({ job }, n) => [`trial-${n}.sh`, jobScript(plan, job)])),
    "start.sh": start.join("\n"),
  };
  const base = quotePath(cluster.baseDir ?? "$HOME/muster");
  return [
    lean(probes),
    "probe reachable '' echo \"$(id -un)@$(uname -n)\"",
    "cd",
    sh`probe tools '' has_tools ${tools}`,
    sh`probe folder '' make_folder ${base} ${`.${name}`} || exit 0`,
    sh`cd -- ${{ code: base }}/.${name} || exit`,
    `trap 'rm -rf "$PWD"' EXIT`,
    writeFunction(files),
    "write",
    ...(cluster.scheduler === "shell"
      ? ['MUSTER_SLOTS=localhost bash "$PWD/start.sh"', "cat findings"]
      : queueLines(cluster, jobs, name, waitSeconds)),
    "exit 0",
  ].join("\n");
}

function queueLines(cluster: Cluster, jobs: Job[], name: string, waitSeconds: number): string[] {
  const scheduler = schedulerOf(cluster);
  const query = scheduler.query([], []);
  const submit = (job: Job, resources: Resources) => scheduler.submit({ name, size: 1, resources, job, workdir: "." });
  // PBS has no dry run, so there a request goes in held.
  const dryRun = cluster.scheduler === "slurm" ? "--test-only" : "-h";
  const requests = variants(jobs, (job) => [job.resources, "roles" in job.body && job.body]).map((job) => {
    const request = "script" in job.body ? { ...job, body: { run: "" } } : job;
    const command = submit(request, { ...job.resources, flags: [dryRun, ...(job.resources.flags ?? [])] });
    return sh`probe request ${job.name} quietly ${command}`;
  });
  const model = jobs.find(isParallel) ?? at(jobs, 0);
  const { partition, account, qos, reservation, flags, gpus } = model.resources;
  const place = { partition, account, qos, reservation, flags, gpus: gpus && 1, timeSeconds: 300 };
  const trial = submit({ ...model, body: { run: "" } }, { ...place, ...(isParallel(model) && twoRanks(model)) });
  return [
    sh`probe scheduler '' quietly ${query} || exit 0`,
    ...requests,
    sh`probe trial '' quietly ${trial} && await_trial ${waitSeconds} ${name} ${query} ${scheduler.alarm}`,
    sh`quietly ${scheduler.cancel([name], [])}`,
  ];
}

/** The jobs again, each with a small test as its body. They have no secrets, since a check has none to give. */
function trialsOf(jobs: Job[]): { kind: string; job: Job }[] {
  const trial =
    (kind: string, run: string, sizeOf: (job: Job) => Resources = () => ({})) =>
    (job: Job) => {
      const env = Object.fromEntries(Object.entries(job.env).filter(([, value]) => typeof value === "string"));
      return { kind, job: { ...job, env, body: { run }, mpi: false, container: undefined, resources: sizeOf(job) } };
    };
  const byModules = (some: Job[]) => variants(some, (job) => job.modules);
  return [
    ...byModules(jobs).map(trial("setup", "")),
    ...byModules(jobs.filter((job) => job.container)).map(trial("container", containerRuntime)),
    ...byModules(jobs.filter(isParallel)).map(trial("mpi", world, twoRanks)),
  ];
}

function isParallel({ mpi, body }: Job): boolean {
  return mpi || ("run" in body && body.run.includes("MUSTER_MPIRUN"));
}

function twoRanks({ resources }: Job): Resources {
  return { ranks: 2, nodes: Math.min(2, shapeOf(resources).nodes) };
}

/** One job for each different key. */
function variants(jobs: Job[], keyOf: (job: Job) => unknown): Job[] {
  const byKey = new Map(jobs.toReversed().map((job) => [JSON.stringify(keyOf(job)), job]));
  const chosen = new Set(byKey.values());
  return jobs.filter((job) => chosen.has(job)).slice(0, variantLimit);
}
