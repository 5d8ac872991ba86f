import prettyMilliseconds from "pretty-ms";
import type { JobView, RunSummary, TaskView } from "#core/api/views";
import type { Counts } from "#core/counts";
import { type Colours, oneLine } from "../output.ts";

type State = JobView["state"];

const hues = {
  succeeded: "green",
  failed: "red",
  cancelled: "yellow",
  skipped: "dim",
  publishing: "cyan",
  running: "cyan",
  queued: "blue",
  pending: "dim",
} as const;

export function painted(state: State, colours: Colours): string {
  return colours[hues[state]](state);
}

export function runState({ state, stopping, simulated }: RunSummary, colours: Colours): string {
  const word = state === "running" && stopping ? colours.yellow("stopping") : painted(state, colours);
  return simulated ? `${word} ${colours.yellow("(simulated)")}` : word;
}

/** Such as "2 succeeded, 1 running". */
export function tally(counts: Counts): string {
  return Object.keys(hues)
    .flatMap((state) => (counts[state] ? `${counts[state]} ${state}` : []))
    .join(", ");
}

/** Up to now, for what has not ended. Clusters' clocks may be ahead of this one. */
export function elapsed(from?: string, to?: string): string {
  if (!from) return "";
  const millis = Math.max(0, (to ? Date.parse(to) : Date.now()) - Date.parse(from));
  if (millis < 10_000 && to) return `${(millis / 1000).toFixed(1)}s`;
  return prettyMilliseconds(millis - (millis % 1000), { unitCount: 2 }).replace(/^0ms$/, "0s");
}

/** Local time, as 2027-01-02 18:05:27. */
export function clock(time: string | number): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

/** Why a job or task waits or failed. */
export function why({ state, message, reason, attempts }: JobView | TaskView): string {
  const cause = message ?? (state === "failed" ? reason : undefined) ?? "";
  return oneLine(attempts > 1 ? `${cause} (attempt ${attempts})` : cause);
}
