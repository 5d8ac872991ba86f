import { type Job, jobOfTask, type Plan, taskTotal } from "#core/plan";
import { hasEnded } from "#core/run/tasks";
import type { Attempt } from "../model/work.ts";
import type { Stored } from "./history.ts";
import type { World } from "./world.ts";

const numbersOf = ({ firstTask, taskCount }: Job) => Array.from({ length: taskCount }, (_, n) => firstTask + n);

const isProvisioned = (plan: Plan, number: number) => !!plan.clusters[jobOfTask(plan, number).cluster].provision;

function needsOf(plan: Plan, number: number): number[] {
  const job = jobOfTask(plan, number);
  const partner = job.each === undefined ? [] : [plan.jobs[job.each].firstTask + number - job.firstTask];
  return [...job.needs.flatMap((need) => numbersOf(plan.jobs[need])), ...partner];
}

/** Each attempt once, one at a time, after its needs and before the run's end. */
function* checkAttempts(plan: Plan, { run }: Stored, attemptsOf: (task: number) => Attempt[], number: number) {
  const attempts = attemptsOf(number);
  for (const [n, { attempt, startedAt, endedAt = Infinity }] of attempts.entries()) {
    const previous = attempts[n - 1];
    if (attempts.findIndex((other) => other.attempt === attempt) < n) yield `attempt ${attempt} ran twice`;
    else if (previous && (previous.endedAt ?? Infinity) > startedAt) yield `attempt ${attempt} overlapped another`;
    if (endedAt > run.endedAt) yield `attempt ${attempt} outlived its run`;
    const isMet = (need: number) => attemptsOf(need).some((it) => it.cause === "success" && it.endedAt <= startedAt);
    if (jobOfTask(plan, number).when === "success" && !needsOf(plan, number).every(isMet))
      yield "started before its needs had succeeded";
  }
  if (jobOfTask(plan, number).retry?.attempts === 1 && attempts.length > 1) yield "ran again in spite of retry: 1";
}

/** A result can be lost only with a provisioned node. */
function* checkResult(mayBeLost: boolean, task: Stored["tasks"][number], attempts: Attempt[]) {
  const succeeded = attempts.find(({ cause }) => cause === "success");
  const last = attempts.at(-1);
  if (!task || !hasEnded(task)) yield "has not ended, though its run has";
  else if (task.state === "succeeded" && last?.cause !== "success") yield "is reported as a success that it was not";
  else if (succeeded && (task.state !== "succeeded" || succeeded !== last) && !mayBeLost)
    yield `succeeded in attempt ${succeeded.attempt}, but is ${task.state} in attempt ${task.attempt}`;
}

/** Inputs were there at its start, and its outputs have gone where they must unless the run says otherwise. */
function* checkFiles(
  plan: Plan,
  task: Stored["tasks"][number],
  attemptsOf: (task: number) => Attempt[],
  number: number,
) {
  const job = jobOfTask(plan, number);
  const successOf = (n: number) => attemptsOf(n).findLast(({ cause }) => cause === "success");
  const inputs = job.when === "success" ? needsOf(plan, number).flatMap((need) => successOf(need)?.outputs ?? []) : [];
  for (const { disk, dir, startedAt } of attemptsOf(number)) {
    if (!inputs.every((input) => disk.files.get(`${dir}/${input}`) <= startedAt)) yield "started without its inputs";
  }
  if (task?.state !== "succeeded" || task.publishError) return;
  const { disk, dir, outputs = [] } = successOf(number) ?? {};
  for (const output of outputs) {
    if (job.publish.length > 0 && !disk.files.has(`/published/${output}`)) yield `did not have ${output} published`;
    if (isProvisioned(plan, number) && !disk.saved.has(`${dir}/${output}`)) yield `lost ${output} with its node`;
  }
}

/** How each task ends where nothing interferes, worked out from the workflow alone. */
function undisturbed(plan: Plan): string[] {
  const states: string[] = [];
  const isSpoiled = (number: number) =>
    states[number] === "failed" ||
    (states[number] === "skipped" && numbersOf(jobOfTask(plan, number)).some((n) => needsOf(plan, n).some(isSpoiled)));
  for (const job of plan.jobs) {
    const fails = Number(job.body.run.split(" ").at(-1)) >= (job.retry?.attempts ?? 1);
    for (const number of numbersOf(job)) {
      const needs = needsOf(plan, number);
      const runs = {
        success: needs.every((need) => states[need] === "succeeded"),
        failure: needs.some(isSpoiled),
        always: true,
      }[job.when];
      states[number] = runs ? (fails ? "failed" : "succeeded") : "skipped";
    }
  }
  return states;
}

/** Holds a run that has ended against what really happened on its nodes. */
export function* checkRun(world: World, plan: Plan, stored: Stored) {
  const { run, tasks } = stored;
  const byTask = Array.from({ length: taskTotal(plan) }, (): Attempt[] => []);
  for (const attempt of world.truth) if (attempt.run === run.id) byTask[attempt.task].push(attempt);
  const isShortLived = Object.values(plan.clusters).some(({ provision }) => provision?.maxLifetimeSeconds < 3600);
  const lostNode =
    isShortLived || world.faults.struck.has("instance dies") || world.faults.struck.has("spot instance taken back");
  const expected = undisturbed(plan);
  const gaveUp = JSON.stringify(stored).includes("kept failing");
  const isCutShort = gaveUp || isShortLived || (plan.onFailure === "cancel" && expected.includes("failed"));
  const isForeseeable = world.faults.wereHarmless() && !isCutShort;

  for (const [number, attempts] of byTask.entries()) {
    const task = tasks[number];
    const problems = [
      ...checkAttempts(plan, stored, (n) => byTask[n], number),
      ...checkResult(lostNode && isProvisioned(plan, number), task, attempts),
      ...checkFiles(plan, task, (n) => byTask[n], number),
    ];
    if (isForeseeable && task?.state !== expected[number])
      problems.push(`is ${task?.state} (${task?.reason}: ${task?.message}), where it should be ${expected[number]}`);
    if (isForeseeable && task?.publishError) problems.push(`was not published: ${task.publishError}`);
    for (const problem of problems) yield `Task ${number} ${problem}.`;
  }
  const isClean = tasks.every((task) => /succeeded|skipped/.test(task?.state) && !task.publishError);
  if (run.state === "succeeded" && !isClean) yield "The run succeeded, though a task did not.";
  if (isForeseeable && run.state !== (isClean ? "succeeded" : "failed")) yield `The run is ${run.state} for no reason.`;
}

/** What must be gone once every run has ended. */
export function* leftovers({ fleet, heads, stack }: World) {
  for (const { id } of fleet.live()) yield `The node ${id} outlived its run.`;
  for (const { slurm } of heads.values()) for (const { name } of slurm.running()) yield `The job ${name} still runs.`;
  for (const arn of stack?.executions() ?? ["of the stack"]) yield `The execution ${arn} still runs.`;
}
