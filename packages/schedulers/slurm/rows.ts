import type { Reason } from "#core/plan";
import type { QueueRow } from "../scheduler.ts";

type Verdict = Pick<QueueRow, "state" | "reason" | "exitCode" | "message">;

const endings: [state: string, reason: Reason, message: string][] = [
  ["FAILED", "exit", "Slurm reports that it failed."],
  ["CANCELLED", "cancelled", "It was cancelled in Slurm, not by Muster."],
  ["TIMEOUT", "timeout", "Slurm stopped it at its time limit."],
  ["DEADLINE", "timeout", "Slurm stopped it at its deadline."],
  ["OUT_OF_MEMORY", "out-of-memory", "Slurm stopped it at its memory limit."],
  ["NODE_FAIL", "node-failure", "Slurm lost one of its nodes."],
  ["BOOT_FAIL", "node-failure", "One of its nodes did not boot."],
  ["PREEMPTED", "preempted", "Slurm preempted it."],
];

const waiting = /^(PENDING|CONFIGURING|REQUEUE\w*|RESV_DEL_HOLD|SPECIAL_EXIT)$/;
const running = /^(RUNNING|COMPLETING|STAGE_OUT|RESIZING|SIGNALING)$/;

/** Reasons to wait that do not pass. `*` stands for any letters, here and in bash. */
const deadEnds = Object.entries({
  PartitionNodeLimit: "the partition does not allow that many nodes",
  PartitionTimeLimit: "its time is over the partition's limit",
  PartitionConfig: "no nodes of the partition are that large",
  BadConstraints: "no nodes meet its constraints",
  DependencyNeverSatisfied: "a Slurm job that it depends on failed",
  MaxMemPerLimit: "its memory is over the partition's limit",
  "*NotAllowed": "the partition does not admit its account or QOS",
  "*Max*PerJob*": "it is larger than its account or QOS allows",
  "QOSMin*": "it is smaller than its QOS allows",
});

export const alarm = `*[|]@(${[...endings, ...deadEnds].map(([word]) => word).join("|")})?([| ]*)`;

/** Slurm's own ceiling on MaxArraySize. */
const positionLimit = 4_000_001;

/** `name|id|state|detail`, where the detail is squeue's reason or sacct's `code:signal`. */
export function readRow([name, jobId = "", state, ...rest]: string[]): QueueRow | undefined {
  const [, id, list = "N/A"] = /^(\d+)(?:\+\d+)?(?:_\[?([^[\]]+)\]?)?$/.exec(jobId) ?? [];
  const positions = list === "N/A" ? [0] : positionsOf(list);
  if (!name || !id || !state || positions.length === 0) return undefined;
  const detail = rest.join("|");
  const verdict = verdictOf(state.replace(/ .*/, ""), detail);
  // Accounting lags, and keeps some jobs "running" for ever: only the queue can say that one is alive.
  const stale = /^\d+:\d+$/.test(detail) && verdict.state !== "completed" && verdict.state !== "failed";
  return stale ? undefined : { name, id, positions, ...verdict };
}

/** Reads `3-5,9,20-30:5%2`. A piece that Slurm has cut short (`1...`) is left out. */
function positionsOf(list: string): number[] {
  return list
    .replace(/%\d+$/, "")
    .split(",")
    .flatMap((piece) => {
      const [, first, last = first, step = "1"] = /^(\d+)(?:-(\d+)(?::([1-9]\d*))?)?$/.exec(piece) ?? [];
      if (!first || Number(last) > positionLimit) return [];
      const length = Math.floor((Number(last) - Number(first)) / Number(step)) + 1;
      return Array.from({ length }, (_, n) => Number(first) + n * Number(step));
    });
}

function verdictOf(state: string, detail: string): Verdict {
  if (state === "COMPLETED") return { state: "completed" };
  if (running.test(state)) return { state: "running" };
  if (waiting.test(state)) return waitOf(detail);
  const ending = endings.find(([word]) => word === state);
  if (!ending) return { state: "running", message: `Slurm reports the state ${state}.` };
  const [, reason, message] = ending;
  // Every other ending shows 0:0, or the signal that Slurm itself sent.
  const [, code, signal] = (state === "FAILED" && /^(\d+):(\d+)$/.exec(detail)) || [];
  const exitCode = Number(signal) ? 128 + Number(signal) : Number(code);
  return { state: "failed", reason, message, ...(exitCode > 0 && { exitCode }) };
}

function waitOf(why: string): Verdict {
  const deadEnd = deadEnds.find(([word]) => new RegExp(`^${word.replaceAll("*", "\\w*")}$`).test(why));
  if (deadEnd) return { state: "hopeless", message: `Slurm can never start it: ${deadEnd[1]} (${why}).` };
  return why && why !== "None" ? { state: "waiting", message: `Waiting in Slurm: ${why}.` } : { state: "waiting" };
}
