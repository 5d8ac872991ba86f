import type { Size } from "#core/allocator";
import { at, type Cluster, type Job } from "#core/plan";
import { ledgerPath } from "#core/run/logs";
import type { Run, Snapshot } from "#core/run/state";
import { schedulerOf } from "./adapters.ts";
import { jobHelpers, jobScript } from "./job-script.ts";
import { lean, writeFunction } from "./library.ts";
import attempt from "./node/attempt.sh";
import folder from "./node/folder.sh";
import ledger from "./node/ledger.sh";
import pilot from "./node/pilot.sh";
import task from "./node/task.sh";
import worker from "./node/worker.sh";
import { decodeField } from "./records.ts";
import { quotePath, sh } from "./shell-text.ts";

export const ledgerOf = (run: Run, cluster: string) =>
  `${at(run.clusters, cluster).workdir}/${ledgerPath(run.generation, cluster)}`;

/** Sets `workdir` and `ledger`. Until a cluster has opened, only it knows what its variables stand for. */
export function locate({ plan, run }: Snapshot, { name, baseDir }: Cluster): string {
  const { workdir, defaultBaseDir = "$HOME/muster" } = at(run.clusters, name);
  const base = baseDir ?? defaultBaseDir;
  const path = workdir
    ? sh`${workdir}`
    : `${quotePath(/^[/$~]/.test(base) ? base : `$HOME/${base}`)}${sh`/${`${plan.name}_${run.id}`}`}`;
  return `workdir=${path}\nledger=$workdir/${sh`${ledgerPath(run.generation, name)}`}`;
}

const withLibrary = (snapshot: Snapshot, cluster: Cluster, lines: string[]) =>
  [lean(ledger), lean(folder), locate(snapshot, cluster), ...lines].join("\n");

/** Makes the run's folder, with the scripts that its jobs need, and prints what `readOpened` reads. */
export function openScript(snapshot: Snapshot, cluster: Cluster): string {
  const scripts = { ledger, attempt, ...(cluster.scheduler !== "shell" && { task }), worker, pilot };
  const files = Object.fromEntries(Object.entries(scripts).map(([name, text]) => [`${name}.sh`, lean(text)]));
  const submitter = cluster.scheduler === "slurm" ? "sbatch" : "qsub";
  const absent = `There is no ${submitter} on the PATH of cluster ${cluster.name}. Try: muster check`;
  return withLibrary(snapshot, cluster, [
    ...(cluster.scheduler === "shell" ? [] : [sh`type ${submitter} &>/dev/null || { echo ${absent} >&2; exit 1; }`]),
    writeFunction({ ...files, ...jobHelpers(snapshot.plan, cluster) }),
    sh`open_folder ${snapshot.run.id} || exit`,
    ...(cluster.scheduler === "shell"
      ? []
      : [`(\n${schedulerOf(cluster).limits}\n) </dev/null 2>/dev/null | encode; echo`]),
  ]);
}

export interface Opened {
  size: Size;
  host: string;
  workdir: string;
  controller: string;
  maxArray?: number;
}

export function readOpened(cluster: Cluster, stdout: string): Opened | undefined {
  const match = /^(\d+) (\d+) (\d+) (\S+)\n(=\S+)\n(=\S*)\n(=\S*)?/m.exec(stdout);
  if (!match) return undefined;
  const [, cpus, memoryMiB, gpus, host = "", workdir, controller, limits] = match;
  return {
    size: { cpus: Number(cpus), memoryMiB: Number(memoryMiB), gpus: Number(gpus) },
    host,
    workdir: decodeField(workdir),
    controller: decodeField(controller),
    maxArray: cluster.scheduler === "shell" ? undefined : schedulerOf(cluster).readLimits(decodeField(limits)),
  };
}

function stepsOf({ plan, run, tasks }: Snapshot, cluster: Cluster, kind: "bootstrap" | "revert"): string[] {
  return plan.jobs.flatMap((job, index) => {
    const code = job[kind];
    if (job.cluster !== cluster.name || code === undefined) return [];
    // After a resume, what a finished job's bootstrap did is still there, unless a revert or new nodes have undone it.
    const isDone = tasks.tally(job.firstTask, job.taskCount).succeeded === job.taskCount;
    if (isDone && job.revert === undefined && !cluster.provision) return [];
    const onHead: Job = { ...job, body: { run: code }, mpi: false, container: undefined, resources: {} };
    const script = `${sh`export MUSTER_RUN=${run.id}`}\n${jobScript(plan, onHead)}`;
    return sh`run_once ${`${kind}-${index}`} ${`${kind} of ${job.name}`} ${script}`;
  });
}

/** The jobs' bootstraps in order, up to the first that fails. */
export function bootstrapScript(snapshot: Snapshot, cluster: Cluster): string | undefined {
  const steps = stepsOf(snapshot, cluster, "bootstrap").map((step) => `[[ ! -e $ledger/closed ]] && ${step} || exit`);
  return steps.length > 0 ? withLibrary(snapshot, cluster, steps) : undefined;
}

/** Closes the ledger, and runs every revert, last job first. It fails if one did. */
export function revertScript(snapshot: Snapshot, cluster: Cluster): string | undefined {
  const steps = stepsOf(snapshot, cluster, "revert").map((step) => `${step} || failed=1`);
  const hasOpened = at(snapshot.run.clusters, cluster.name).controller !== undefined;
  const mayBootstrap = !hasOpened && stepsOf(snapshot, cluster, "bootstrap").length > 0;
  if (steps.length === 0 && !mayBootstrap) return undefined;
  const start = ["close_folder || exit", "[[ -e $ledger/opened ]] || exit 0", "failed=0"];
  return withLibrary(snapshot, cluster, [...start, ...steps.toReversed(), "exit $failed"]);
}
