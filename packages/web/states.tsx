import type { JobView, RunSummary } from "#core/api/views";
import { type Counts, number } from "#core/counts";

export type State = JobView["state"];

/** Each state has a shape as well as a colour, drawn in a 16 by 16 square. The order is that of bars and legends. */
const shapes: Record<State, string> = {
  succeeded: "M4.8 8.3l2.2 2.2 4.2-4.8",
  failed: "M5.4 5.4l5.2 5.2m0-5.2l-5.2 5.2",
  cancelled: "M5 11l6-6",
  skipped: "M5 8h6",
  publishing: "M8 11.5v-7M5.2 7.2L8 4.5l2.8 2.7",
  running: "M6.6 5.6v4.8L10.5 8z",
  queued: "M8 4.5V8l2.4 1.6",
  pending: "",
};

export function Mark({ state }: { state: State }) {
  return (
    <svg class={`mark ${state}`} viewBox="0 0 16 16" role="img" aria-label={state}>
      <circle cx="8" cy="8" r="7.2" />
      <path d={shapes[state]} />
    </svg>
  );
}

export function Badge({ state, label = state }: { state: State; label?: string }) {
  return (
    <span class={`badge ${state}`}>
      <span aria-hidden="true">
        <Mark state={state} />
      </span>
      {label}
    </span>
  );
}

export function RunBadge({ run: { state, stopping, simulated } }: { run: RunSummary }) {
  const label = state === "running" && stopping ? "stopping" : state;
  return <Badge state={state} label={simulated ? `${label} (simulated)` : label} />;
}

const tally = (tasks: Counts) =>
  Object.keys(shapes)
    .map((state) => ({ state, count: tasks[state] ?? 0 }))
    .filter(({ count }) => count > 0);

export function Progress({ tasks }: { tasks: Counts }) {
  const label = tally(tasks).map(({ state, count }) => `${number(count)} ${state}`);
  return (
    <span class="progress" role="img" aria-label={label.join(", ")} title={label.join(", ")}>
      {tally(tasks).map(({ state, count }) => (
        <i key={state} class={state} style={{ flexGrow: count }} />
      ))}
    </span>
  );
}

export function Tally({ tasks }: { tasks: Counts }) {
  return (
    <ul class="legend">
      {tally(tasks).map(({ state, count }) => (
        <li key={state}>
          <i class={`swatch ${state}`} />
          {number(count)} {state}
        </li>
      ))}
    </ul>
  );
}
