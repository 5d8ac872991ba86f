import type { Finding } from "#core/api/checks";
import { adapters } from "../adapters.ts";
import { withoutPlaces } from "../shell-text.ts";

/** For each probe: what to say when it passes (`%` is its output), when it fails, and what to do then. */
const wordings: Record<string, [passed: string, failed: string, fix: string]> = {
  reachable: ["Logged in as %.", "%", ""],
  tools: ["The head has all that Muster needs.", "The head lacks: %", "Ask for these, or put them on your PATH there."],
  folder: ["% is writable.", "%", "Set base_dir to a folder that you may write to."],
  scheduler: [
    "It answers.",
    "%",
    "See that the cluster's `scheduler` is the right one, and that its commands are on the PATH of a login shell. With monitor.prometheus, the head must reach that URL.",
  ],
  request: [
    "Its resources are accepted.",
    "%",
    "Change the job's resources or the cluster's defaults: partition, account, QOS or size.",
  ],
  trial: [
    "A trial job was accepted.",
    "%",
    "Give the cluster the defaults that it demands, such as partition and account.",
  ],
  shared: ["% sees the folder.", "%", ""],
  setup: [
    "Setup and modules load.",
    "%",
    "Correct the cluster's setup or the job's modules. `module avail` lists the names.",
  ],
  container: ["%", "%", "Put apptainer or singularity on the PATH, in the job's modules or the cluster's setup."],
  mpi: [
    "Two ranks make a world of two.",
    "Two ranks did not make a world of two: %",
    "Set mpi_launcher to what starts your MPI, such as `srun --mpi=pmi2` or `mpirun`.",
  ],
};

const sshFixes: [RegExp, string][] = [
  [
    /host key|identification has changed/i,
    "Log in once with ssh, and accept the host's key if its fingerprint is right.",
  ],
  [
    /permission denied|authentication/i,
    "Add your key to ssh-agent. If the site asks for a code, open a shared connection first (ControlMaster).",
  ],
  [/resolve hostname/i, "Correct the cluster's `ssh`, or add that name to ~/.ssh/config."],
];

/** The exit code of the MPI trial where there is no compiler. */
const untriable = "77";

/** Reads the reply to `checkCommand`. */
export function readFindings(stdout: string, scheduler: string): Finding[] {
  const probes = [...stdout.matchAll(/^probe\|(\w+)\|([\w.-]*)\|(\d+)\|([\w+/=]*)$/gm)];
  if (probes.length === 0) return [unreachable("The head gave no answer.")];
  const failedSetups = probes.flatMap(([, check, , status, encoded]) =>
    check === "setup" && status !== "0" ? encoded : [],
  );
  return probes.flatMap(([, check = "", job, status, encoded = ""]): Finding | [] => {
    const output = withoutPlaces(Buffer.from(encoded, "base64").toString()).trim();
    if (check === "unfinished") return unfinished(output, scheduler);
    const [passed, failed, fix] = wordings[check] ?? [];
    if (!passed || !failed) return [];
    const repeatsSetup = check !== "setup" && status !== "0" && failedSetups.includes(encoded);
    if (repeatsSetup) return [];
    const about = { check, ...(job && { job }) };
    if (status === "0") return { ...about, state: "ok", message: passed.replace("%", () => output) };
    if (status === untriable) return { ...about, state: "untried", message: "There is no mpicc to build a test with." };
    return { ...about, state: "failed", message: failed.replace("%", () => output || `Exit code ${status}.`), fix };
  });
}

export function unreachable(message: string): Finding {
  const [, fix = "See that the host is up, and that you are on its network."] =
    sshFixes.find(([pattern]) => pattern.test(message)) ?? [];
  return { check: "reachable", state: "failed", message, fix };
}

/** The trial job left no findings, and this is its row in the queue. */
function unfinished(line: string, scheduler: string): Finding {
  const [row] = adapters[scheduler]?.readQuery(line) ?? [];
  const check = "shared";
  if (row?.state === "hopeless") {
    return {
      check,
      state: "failed",
      message: `${row.message}`,
      fix: "Change the cluster's defaults or the job's resources.",
    };
  }
  if (row?.state === "failed" || row?.state === "completed") {
    const message = "The trial job ended without a trace in its folder.";
    return {
      check,
      state: "failed",
      message,
      fix: "Set base_dir to a folder that the compute nodes share with the head.",
    };
  }
  const message = `The trial job did not get its turn, so nothing was tried on a node. ${row?.message ?? ""}`.trim();
  return { check, state: "untried", message, fix: "Give it longer with --wait." };
}
