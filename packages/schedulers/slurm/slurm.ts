import { lean } from "../library.ts";
import { readRows, readSubmit, type SubmitWording } from "../replies.ts";
import type { BatchRequest, Scheduler } from "../scheduler.ts";
import { arrayOf } from "../scheduler.ts";
import { directiveWords, sh } from "../shell-text.ts";
import { componentsOf } from "./flags.ts";
import query from "./query.sh";
import { alarm, readRow } from "./rows.ts";
import submit from "./submit.sh";

const defaultArraySize = 1001;

/** From this size a sweep's arrays get a dry run. A smaller one is unlikely to be what fills the controller. */
const largeSweep = 250;

const wording: SubmitWording = {
  id: /^\d+(;[\w.-]+)?$/,
  unknown: /timed out|send\/recv|(send|receive|shutdown) failure|zero bytes|unexpected message|connection reset/i,
  limit: /MaxSubmit|GrpSubmit|temporarily (unable|unavailable)/i,
  refused: /(QOS|Assoc)(Max\w+Per(Job|Node)|Min)/,
  vague: /violates accounting\/QOS policy/,
  later: /connect(ion)? (failure|refused)|munge|authentication error|standby mode|try again|partition not available/i,
};

export const slurm: Scheduler = {
  limits: "scontrol show config",
  readLimits(stdout) {
    const arraySize = /^MaxArraySize\s*=\s*(\d+)/m.exec(stdout)?.[1] ?? defaultArraySize;
    const arrayTasks = /\bmax_array_tasks=(\d+)/.exec(stdout)?.[1] ?? arraySize;
    return Math.max(1, Math.min(Number(arraySize), Number(arrayTasks)));
  },

  submit(batch) {
    const components = componentsOf(batch);
    const command = submitCommand(batch, components);
    if (components.length === 1) return `${lean(submit)}\n${command}`;
    const fits = sh`slurm_has_nodes ${components.length} ${batch.resources.partition ?? ""}`;
    return `${lean(submit)}\nif ${fits}; then ${command}; else ${submitCommand(batch, componentsOf(batch, true))}; fi`;
  },
  readSubmit: (reply) => readSubmit(wording, reply),

  query: (missing, ids) =>
    sh`${{ code: lean(query) }}\nslurm_query ${clustersOf(ids)} ${missing.map((id) => id.replace(/;.*/, "")).join()}`,
  alarm,
  readQuery: (stdout) => readRows(stdout, readRow),

  cancel: (names, ids) => sh`${{ code: lean(query) }}\nslurm_cancel ${clustersOf(ids)} ${names}`,
};

function submitCommand(batch: BatchRequest, components: string[][]): string {
  const { name, job, workdir } = batch;
  const script = job && "script" in job.body ? job.body.script : "";
  const fallbacks = job?.fallbacks ? directiveWords(componentsOf({ ...batch, resources: job.fallbacks }).flat()) : "";
  const array = arrayOf(batch) ?? "";
  const large = job && job.taskCount >= largeSweep ? 1 : "";
  const flags = components.flatMap((flags, n) => [
    ...(n > 0 ? [":"] : []),
    ...flags,
    `--job-name=${name}`,
    "--no-requeue",
  ]);
  return sh`slurm_submit ${kindOf(batch)} ${workdir} ${script} ${fallbacks} ${array} ${large} ${flags}`;
}

function kindOf({ job, resources: { nodes, ranks, ranksPerNode } }: BatchRequest): string {
  if (!job) return "pack";
  return job.mpi || nodes || ranks || ranksPerNode || "script" in job.body ? "parallel" : "serial";
}

/** The clusters that ids such as `4103;east` name. */
function clustersOf(ids: string[]): string {
  return [...new Set(ids.flatMap((id) => id.split(";").slice(1)))].join();
}
