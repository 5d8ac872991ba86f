import type { JobView } from "#core/api/views";

/** In epoch milliseconds. */
export interface Span {
  from: number;
  to: number;
}

export type Timed = Pick<JobView, "state" | "readyAt" | "startedAt" | "endedAt">;

export const length = (span?: Span) => (span ? span.to - span.from : 0);

export function between(from: string, to: string | undefined, now: number): Span {
  const start = Date.parse(from);
  return { from: start, to: Math.max(start, to ? Date.parse(to) : now) };
}

/** When a job or a task waited and when it ran. What has not ended lasts until `now`. */
export function phases({ readyAt, startedAt, endedAt }: Timed, now: number): { waiting?: Span; running?: Span } {
  return {
    waiting: readyAt ? between(readyAt, startedAt ?? endedAt, now) : undefined,
    running: startedAt ? between(startedAt, endedAt, now) : undefined,
  };
}
