import { duration } from "../format.ts";
import { length, phases, type Span, type Timed } from "../phases.ts";

const [second, minute, hour, day] = [1000, 60_000, 3_600_000, 86_400_000];
const tickSteps = [
  ...[0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30].map((count) => count * second),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * minute),
  ...[1, 2, 3, 6, 12].map((count) => count * hour),
  ...[1, 2, 7, 30].map((count) => count * day),
];

const percent = (millis: number, scale: Span) => `${(100 * millis) / (length(scale) || 1)}%`;

/** Round times since the start of `scale`. */
export function Axis({ scale }: { scale: Span }) {
  const step = tickSteps.find((millis) => length(scale) / millis < 5) ?? length(scale);
  const ticks = [0, 1, 2, 3, 4].map((index) => index * step).filter((millis) => millis <= length(scale) * 0.88);
  return (
    <span class="axis">
      {ticks.map((millis) => (
        <span key={millis} style={{ left: percent(millis, scale) }}>
          {duration(millis)}
        </span>
      ))}
    </span>
  );
}

/** The wait, hatched, and then the running time in the colour of its state. */
export function Bars({ of, scale }: { of: Timed; scale: Span }) {
  const { waiting, running } = phases(of, scale.to);
  if (running && running.to < scale.from) return <span class="quiet">before the resume</span>;
  const extent = (span: Span) => ({
    left: percent(span.from - scale.from, scale),
    width: percent(length(span), scale),
  });
  const label = `Waited ${duration(length(waiting))}, ran ${duration(length(running))}`;
  return (
    <span class="bars" role="img" aria-label={label} title={label}>
      {waiting && <i class="waiting" style={extent(waiting)} />}
      {running && <i class={of.state} style={extent(running)} />}
    </span>
  );
}

/** Two table cells: how long it waited, and how long it ran. */
export function Durations({ of, now }: { of: Timed; now: number }) {
  const { waiting, running } = phases(of, now);
  return (
    <>
      <td class="figure quiet optional">{waiting && duration(length(waiting))}</td>
      <td class="figure">{running && duration(length(running))}</td>
    </>
  );
}
