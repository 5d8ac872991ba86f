import type { Redo } from "../api/resume.ts";
import { InputError } from "../errors.ts";
import { at, type Job, type Plan } from "../plan.ts";
import { jobNamed } from "../run/logs.ts";
import type { Snapshot } from "../run/state.ts";
import type { Task } from "../run/tasks.ts";
import { type Change, changesBetween, publishesAlike } from "./changes.ts";
import { matchTasks } from "./matching.ts";

export interface Wishes {
  keep: string[];
  redo: string[];
  /** Whether a succeeded task, by its old number, has lost what it made. */
  isGone(number: number, job: Job): boolean;
}

/** What becomes of one task of the new plan. With no change, or only `publish`, it stays as it `was`. */
export interface Verdict {
  was?: Task;
  change?: Change;
}

const because = (cause: Change["cause"], detail?: string): Change => ({ cause, detail });

export const runsAgain = ({ change }: Verdict) => change !== undefined && change.cause !== "publish";

function unfinished({ state, reason }: Task): Change | undefined {
  if (state === "succeeded" || state === "skipped") return undefined;
  return state === "failed" ? because("failed", reason) : because("cancelled");
}

function unpublished(job: Job, { state, delivered }: Task, alike: boolean): Change | undefined {
  if (state !== "succeeded" || job.publish.length === 0) return undefined;
  if (!alike) return because("publish", "it changed");
  return delivered?.includes("published") ? undefined : because("publish", "it failed");
}

/** Decides, job by job in the order of the graph, which tasks of `plan` are still done. */
export function judge({ plan: old, tasks }: Snapshot, plan: Plan, wishes: Wishes): Verdict[][] {
  const [keep, redo] = [wishes.keep, wishes.redo].map((names) => new Set(names.map((name) => jobNamed(plan, name))));
  const both = wishes.keep.find((name) => wishes.redo.includes(name));
  if (both) throw new InputError(`${both} cannot be both kept and redone.`);
  const namesakes = new Map(old.jobs.map((job) => [job.name, job]));
  const changeOf = changesBetween(old, plan);
  const verdicts: Verdict[][] = [];
  /** By job: whether what it gives to those that need all of it will differ. */
  const differs: boolean[] = [];

  for (const job of plan.jobs) {
    const before = namesakes.get(job.name);
    const need = job.needs.find((need) => differs[need]);
    const upstream = (index: number) => because("upstream", at(plan.jobs, index).name);
    const whole =
      (redo?.has(job) ? because("asked") : undefined) ??
      (before && changeOf(before, job)) ??
      (need === undefined ? undefined : upstream(need));
    const alike = before === job || (before !== undefined && publishesAlike(old, before, plan, job));

    const own = matchTasks(old, before, plan, job).map((number, index): Verdict => {
      if (number === undefined || !before) return { change: because("new") };
      const was = tasks.get(number);
      const succeeded = was.state === "succeeded";
      const partner =
        job.each !== undefined && runsAgain(at(at(verdicts, job.each), index)) ? upstream(job.each) : undefined;
      const stale = whole ?? partner ?? (succeeded && wishes.isGone(number, before) ? because("gone") : undefined);
      const isSpared = succeeded && keep?.has(job) && job.cluster === before.cluster;
      return { was, change: unfinished(was) ?? (isSpared ? undefined : stale) ?? unpublished(job, was, alike) };
    });
    verdicts.push(own);
    differs.push(own.some(runsAgain) || job.taskCount !== before?.taskCount);
  }
  return verdicts;
}

/** One line for each job and cause. */
export function summarise(plan: Plan, verdicts: Verdict[][]): { redo: Redo[]; kept: number } {
  const redo = plan.jobs.flatMap((job, index) => {
    const lines = new Map<string, Redo>();
    for (const { change } of at(verdicts, index)) {
      if (!change) continue;
      const key = `${change.cause} ${change.detail}`;
      const line = lines.get(key) ?? { job: job.name, ...change, tasks: 0 };
      line.tasks++;
      lines.set(key, line);
    }
    return [...lines.values()];
  });
  return { redo, kept: verdicts.flat().filter((verdict) => !runsAgain(verdict)).length };
}
