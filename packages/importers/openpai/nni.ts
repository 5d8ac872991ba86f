import { posix } from "node:path";
import { formatOf } from "../detect.ts";
import type { Field } from "../field.ts";
import { script } from "../shell-words.ts";
import { type Source, warnOfUnknownInputs } from "../source.ts";
import { nameFrom, type Translation } from "../workflow.ts";
import { codeOf, placementOf, resourcesOf } from "./placement.ts";

/** NNI_PLATFORM stays unset, since it makes NNI's library wait for parameters from a tuner. */
const variables = [
  'export NNI_EXP_ID="$MUSTER_RUN" NNI_TRIAL_JOB_ID="$MUSTER_JOB" NNI_TRIAL_SEQ_ID="$MUSTER_TASK_INDEX"',
  'export NNI_SYS_DIR="$PWD" NNI_OUTPUT_DIR="$PWD"',
];

/** An experiment's `trial` block, as a job that runs one trial. */
export function fromNni(root: Field, source: Source): Translation {
  const trial = root.get("trial");
  const { container, partition } = placementOf(trial, trial.get("shmMB").integer(1));
  const [cpus = 0, gpus = 0, memoryMiB] = ["cpuNum", "gpuNum", "memoryMB"].map((key) => trial.get(key).integer());
  const code = codeOf(trial.get("codeDir"), source);
  const folder = typeof code === "object" ? code.to : code;
  const files = folder === "." ? besideExperiments(source) : [code];
  const job = {
    container,
    dir: folder === "." ? undefined : folder,
    run: script([...variables, trial.get("command").required()]),
    resources: { ...resourcesOf(cpus, gpus, memoryMiB), partition },
  };
  trial.warnOfRest();
  trial.warn("runs once, with no tuner. To try several parameters, give the job a sweep.");
  const name = nameFrom(root.get("experimentName").text() ?? posix.parse(source.filename).name);
  const rest = [...root.entries().keys()].filter((key) => key !== "trial" && key !== "experimentName");
  if (rest.length > 0) root.warn(`Only the trial is translated. Left out: ${rest.join(", ")}.`);
  warnOfUnknownInputs(source, [], root);
  return {
    from: `the NNI experiment ${posix.basename(source.filename)}`,
    workflow: { name, files, jobs: { trial: job } },
  };
}

/** The source's folder without its experiment files, which hold the password for OpenPAI. */
function besideExperiments({ read }: Source): string[] {
  const isExperiment = (name: string) => /\.ya?ml$/.test(name) && formatOf(read(name) ?? "") === "nni";
  return (read(".") ?? "").split("\n").filter((name) => name && name !== ".git" && !isExperiment(name));
}
