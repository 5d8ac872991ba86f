import type { Job, Plan } from "../plan.ts";
import type { Snapshot } from "../run/state.ts";
import type { Task } from "../run/tasks.ts";
import { keepsFolder } from "./changes.ts";

/** What an existing cluster still has: the tasks that have lost an output, or `all` if the folder itself has gone. */
export type Survey = Map<string, { lost: Set<number> | "all"; problem?: string }>;

/** Whether a provisioned cluster's task left files that are still wanted, and were not saved. */
function wentWithNodes({ outputs, publish }: Job, { delivered = [] }: Task): boolean {
  const awaitsPublish = publish.length > 0 && !delivered.includes("published");
  return !delivered.includes("stored") && (outputs.length > 0 || awaitsPublish);
}

/** Gives `Wishes.isGone`. */
export function lossesIn({ plan: old, tasks }: Snapshot, plan: Plan, survey: Survey) {
  return (number: number, job: Job): boolean => {
    const lost = survey.get(job.cluster)?.lost;
    if (lost) return lost === "all" || lost.has(number);
    const isProvisioned = [old, plan].every(({ clusters }) => clusters[job.cluster]?.provision);
    return !isProvisioned || wentWithNodes(job, tasks.get(number));
  };
}

export function warningsAbout({ plan: old, run }: Snapshot, plan: Plan, survey: Survey): string[] {
  return Object.entries(run.clusters).flatMap(([name, { workdir, removal }]) => {
    const problem = survey.get(name)?.problem;
    if (problem) return `The outputs on ${name} are taken to be there, since it did not answer: ${problem}`;
    const isLeft = workdir && removal !== "done" && !old.clusters[name]?.provision && !keepsFolder(old, plan, name);
    return isLeft ? `${workdir} on ${name} is no longer this run's folder, and muster clean will leave it.` : [];
  });
}
