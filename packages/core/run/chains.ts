import { at, type Job, jobIndexOfTask, jobOfTask } from "../plan.ts";
import { dependantsOf, type Progress, upstreamOf } from "./graph.ts";
import type { Snapshot } from "./state.ts";
import type { Task } from "./tasks.ts";

export type Link = Pick<Task, "follows"> & { task: number };

interface Room {
  /** How many tasks a hand should hold. It gets at least `lanes` of the ready ones. */
  tasks: number;
  lanes: number;
  /** Whether a later job may run in this hand's lanes. */
  suits(job: Job): boolean;
}

/**
 * Lines up a hand's tasks, so that short jobs skip the round trip: ready tasks, each followed by the chain that waits
 * for it alone, and last a chain that waits for them all. Where the graph widens, the chain ends.
 */
export function lineUp({ plan, tasks }: Snapshot, progress: Progress[], ready: number[], room: Room): Link[] {
  const links: Link[] = [];
  /** By job: its tasks in this hand, and its needs that lie wholly in this hand. */
  const held = new Map<number, number>();
  const covered = new Map<number, number>();
  const indexOf = (task: number) => jobIndexOfTask(plan, task);
  const mayFollow = (job: Job, task: number) =>
    job.when === "success" &&
    (job.maxParallel ?? job.taskCount) >= job.taskCount &&
    tasks.get(task).state === "pending" &&
    tasks.get(task).after === undefined &&
    upstreamOf(job).every((need) => at(plan.jobs, need).cluster === job.cluster) &&
    room.suits(job);

  const add = (task: number, follows?: Link["follows"]) => {
    links.push({ task, follows });
    const index = indexOf(task);
    held.set(index, (held.get(index) ?? 0) + 1);
    if (held.get(index) !== at(progress, index).open || at(progress, index).spoiled) return;
    for (const next of dependantsOf(plan, index)) {
      if (at(plan.jobs, next).each !== index) covered.set(next, (covered.get(next) ?? 0) + 1);
    }
  };

  /** The one task that this task's success would set free, if there is just one. */
  const successor = (task: number, met: (job: number) => number): number | undefined => {
    const index = indexOf(task);
    const { firstTask } = at(plan.jobs, index);
    const freed = dependantsOf(plan, index).filter((next) =>
      at(plan.jobs, next).each === index ? at(progress, next).unmet === 0 : at(progress, next).unmet === met(next),
    );
    if (freed.length !== 1) return undefined;
    const job = at(plan.jobs, at(freed, 0));
    if (job.each !== index && (job.each !== undefined || job.taskCount !== 1)) return undefined;
    const next = job.firstTask + (job.each === index ? task - firstTask : 0);
    return mayFollow(job, next) ? next : undefined;
  };

  const ends: number[] = [];
  for (const first of ready) {
    if (links.length >= room.tasks && ends.length >= room.lanes) break;
    add(first);
    let last = first;
    while (links.length < room.tasks) {
      const alone = jobOfTask(plan, last).taskCount === 1;
      const next = successor(last, () => (alone ? 1 : -1));
      if (next === undefined) break;
      add(next, "previous");
      last = next;
    }
    ends.push(last);
  }

  const inHand = (job: number) => covered.get(job) ?? -1;
  let next = successor(at(ends, 0), inHand);
  const needs = new Set(next === undefined ? [] : jobOfTask(plan, next).needs);
  if (!ends.every((end) => needs.has(indexOf(end)))) return links;
  for (let follows: Link["follows"] = "all"; next !== undefined && links.length < room.tasks; follows = "previous") {
    add(next, follows);
    next = successor(next, inHand);
  }
  return links;
}
