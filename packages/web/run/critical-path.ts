import type { JobView, RunView } from "#core/api/views";
import { at } from "#core/plan";
import { length, phases, type Span } from "../phases.ts";

export interface CriticalPath {
  /** From first to last. */
  jobs: Set<string>;
  runningMillis: number;
  /** The rest of the time from the run's start to the path's end: queues, provisioning and hand-overs. */
  waitingMillis: number;
}

export const needsOf = (job: JobView) => (job.each === undefined ? job.needs : [...job.needs, job.each]);

/** The job that ended last, the one of its needs that ended last, and so on back to the start or the last resume. */
export function criticalPath(jobs: RunView["jobs"], { from: start, to: now }: Span): CriticalPath {
  const lastToEnd = (names: string[]) =>
    names
      .flatMap((name) => {
        const { waiting, running } = phases(at(jobs, name), now);
        const end = (running ?? waiting)?.to;
        return end === undefined || end < start ? [] : [{ name, running, end }];
      })
      .sort((one, other) => one.end - other.end || length(one.running) - length(other.running))
      .at(-1);

  const path = [];
  for (let step = lastToEnd(Object.keys(jobs)); step; step = lastToEnd(needsOf(at(jobs, step.name)))) path.push(step);
  path.reverse();

  // An `each` job overlaps its partner, and time in which both ran counts once.
  let [reached, runningMillis] = [start, 0];
  for (const { running, end } of path) {
    if (running) runningMillis += Math.max(0, end - Math.max(reached, running.from));
    reached = Math.max(reached, end);
  }
  return { jobs: new Set(path.map(({ name }) => name)), runningMillis, waitingMillis: reached - start - runningMillis };
}
