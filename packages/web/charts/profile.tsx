import { useMemo } from "preact/hooks";
import { number } from "#core/counts";
import { length, phases, type Span, type Timed } from "../phases.ts";
import { Axis } from "./bars.tsx";

const slices = 120;

/** The mean number of spans under way in each slice of `scale`. */
function occupancy(spans: Span[], scale: Span): number[] {
  const means = new Array<number>(slices).fill(0);
  const position = (time: number) => (slices * (time - scale.from)) / (length(scale) || 1);
  for (const span of spans) {
    const [from, to] = [Math.max(0, position(span.from)), Math.min(slices, position(span.to))];
    for (let slice = Math.floor(from); slice < to; slice++) {
      means[slice] = (means[slice] ?? 0) + Math.min(to, slice + 1) - Math.max(from, slice);
    }
  }
  return means;
}

/** How many of a sweep's tasks, or of a run's jobs, ran side by side: it shows a throttle or a long tail. */
export function Profile({ noun, items, scale }: { noun: string; items: Timed[]; scale: Span }) {
  const means = useMemo(
    () =>
      occupancy(
        items.flatMap((item) => phases(item, scale.to).running ?? []),
        scale,
      ),
    [items, scale.from, scale.to],
  );
  const peak = Math.max(...means);
  if (peak === 0) return null;
  const steps = means.map((mean, slice) => `V${1 - mean / peak}H${slice + 1}`).join("");
  return (
    <figure class="profile">
      <figcaption class="quiet">
        {noun} running at once, up to about {number(Math.max(1, Math.round(peak)))}
      </figcaption>
      <svg viewBox={`0 0 ${slices} 1`} preserveAspectRatio="none" aria-hidden="true">
        <path d={`M0,1${steps}V1z`} />
      </svg>
      <Axis scale={scale} />
    </figure>
  );
}
