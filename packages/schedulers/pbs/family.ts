import type { Reason, Resources } from "#core/plan";
import { lean } from "../library.ts";
import { readRows, readSubmit, type SubmitWording } from "../replies.ts";
import type { BatchRequest, QueueRow, Scheduler } from "../scheduler.ts";
import { arrayOf } from "../scheduler.ts";
import { directiveWords, sh } from "../shell-text.ts";
import query from "./query.sh";
import submit from "./submit.sh";

/** What sets PBS and Torque apart. They share their commands' names and little of their options. */
export interface Dialect {
  title: string;
  /** qsub's flags for a batch's size and place, and for its array if it is one. */
  flags(resources: Resources, array: string | undefined): string[];
  /** The variable that holds a task's position in its array. */
  positionVariable: string;
  /** qstat's flag for jobs that have ended, where it takes one. */
  historyFlag: string;
  /** Negative exit statuses that say which limit a job broke. The others mean that its node let it down. */
  limitStatuses: Record<number, Reason>;
  /** Whether a task of an array is named `NAME-POSITION`. */
  numbersNames: boolean;
}

const defaultArraySize = 10_000;

const wording: SubmitWording = {
  id: /^\d+(\[\])?(\.[\w.-]+)?$/,
  unknown: /timed? ?out|end of file|premature end|protocol (error|failure)|connection reset/i,
  limit: /would exceed .*limit|maximum number of jobs/i,
  refused: /violates queue|exceeds queue resource/i,
  later: /cannot connect|connection refused|queue is not enabled|munge|try again|server (is )?(busy|shutting down)/i,
};

export function adapterOf(dialect: Dialect): Scheduler {
  return {
    limits: "qstat -B -f",
    readLimits: (stdout) =>
      Math.max(1, Number(/max_(?:job_)?array_size = (\d+)/.exec(stdout)?.[1] ?? defaultArraySize)),
    submit: (batch) => submitCommand(dialect, batch),
    readSubmit: (reply) => readSubmit(wording, reply),
    query: (missing) => sh`${{ code: lean(query) }}\npbs_query ${dialect.historyFlag} ${missing}`,
    alarm: "@(*[|][FXC][|]!(0[|]*)|*Can Never Run*)",
    readQuery: (stdout) => readRows(stdout, (fields) => readRow(dialect, fields)),
    cancel: (names) => sh`${{ code: lean(query) }}\npbs_cancel ${names}`,
  };
}

function submitCommand(dialect: Dialect, batch: BatchRequest): string {
  const { name, resources, job, workdir } = batch;
  const array = arrayOf(batch);
  const { timeSeconds, partition, account, qos, reservation, flags, ...defaultSize } = job?.fallbacks ?? {};
  // A size is one option, so one that the job gives in part takes the rest from the defaults.
  const words = wordsOf(dialect, isSized(resources) ? { ...defaultSize, ...resources } : resources, array);
  const fallbacks = job?.fallbacks ? directiveWords(wordsOf(dialect, job.fallbacks, undefined)) : "";
  const script = job && "script" in job.body ? job.body.script : "";
  const position = array ? dialect.positionVariable : "";
  return sh`${{ code: lean(submit) }}\npbs_submit ${workdir} ${script} ${fallbacks} ${position} ${words} -N ${name}`;
}

/** Whether a request says how large it is. If not, that is left to the script and the site. */
export function isSized({ nodes, ranks, ranksPerNode, cpus, gpus, memoryMiB }: Resources): boolean {
  return Boolean(nodes || ranks || ranksPerNode || cpus || gpus || memoryMiB);
}

function wordsOf(dialect: Dialect, resources: Resources, array: string | undefined): string[] {
  const { timeSeconds, account, flags = [] } = resources;
  return [
    ...(timeSeconds ? ["-l", `walltime=${clockOf(timeSeconds)}`] : []),
    ...(account ? ["-A", account] : []),
    ...dialect.flags(resources, array),
    // `-l place=excl` is two words to qsub.
    ...flags.flatMap((flag) => /^(-\w) +(.*)$/s.exec(flag)?.slice(1) ?? flag),
  ];
}

function clockOf(seconds: number): string {
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60];
  return parts.map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
}

/** `name|id|state|exit status|comment`. An array's own row (`12[].head`) says nothing about its tasks. */
function readRow(
  dialect: Dialect,
  [fullName, jobId = "", state, status = "", ...rest]: string[],
): QueueRow | undefined {
  const [, number, position, server = ""] = /^(\d+)(?:\[(\d+)\])?(\.[\w.-]+)?$/.exec(jobId) ?? [];
  if (!fullName || !number || !state) return undefined;
  const name = position && dialect.numbersNames ? fullName.replace(new RegExp(`-${position}$`), "") : fullName;
  const task = { name, id: `${number}${position ? "[]" : ""}${server}`, positions: [Number(position ?? 0)] };
  const comment = rest.join("|");
  const { title } = dialect;

  if (/^[QHWT]$/.test(state)) {
    const message = comment || (state === "H" && "it is held");
    if (comment.includes("Can Never Run")) return { ...task, state: "hopeless", message: `${title}: ${comment}` };
    return { ...task, state: "waiting", ...(message && { message: `Waiting in ${title}: ${message}` }) };
  }
  if (/^[REB]$/.test(state)) return { ...task, state: "running" };
  if (!/^[FXC]$/.test(state)) return { ...task, state: "running", message: `${title} reports the state ${state}.` };
  // Without job history, PBS forgets how a task of an array ended.
  if (state === "X" && status === "") return undefined;
  return /^(-?\d+)?$/.test(status) ? { ...task, ...endingOf(dialect, status) } : undefined;
}

/** A job that was deleted has no status if it never began, and otherwise 256 + SIGTERM. */
function endingOf({ title, limitStatuses }: Dialect, text: string): Omit<QueueRow, "name" | "id" | "positions"> {
  const status = Number(text);
  if (text === "" || status === 271) {
    return { state: "failed", reason: "cancelled", message: `It was deleted in ${title}, not by Muster.` };
  }
  if (status === 0) return { state: "completed" };
  if (status > 0) return { state: "failed", reason: "exit", exitCode: status > 256 ? status - 128 : status };
  const reason = limitStatuses[status] ?? "node-failure";
  return { state: "failed", reason, message: `${title} ended it with the status ${status}.` };
}
