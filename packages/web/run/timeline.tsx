import { useMemo, useState } from "preact/hooks";
import type { RunView } from "#core/api/views";
import { Axis, Bars, Durations } from "../charts/bars.tsx";
import { Profile } from "../charts/profile.tsx";
import { Listing } from "../listing.tsx";
import type { Span } from "../phases.ts";
import { link } from "../place.ts";
import { Mark } from "../states.tsx";

const pageSize = 15;

interface Props {
  run: RunView;
  selected: string;
  critical: Set<string>;
  scale: Span;
}

export function Timeline({ run, selected, critical, scale }: Props) {
  const [onlyCritical, setOnlyCritical] = useState(false);
  const all = useMemo(() => Object.values(run.jobs), [run]);
  const jobs = useMemo(
    () =>
      Object.entries(run.jobs)
        .filter(([name]) => !onlyCritical || critical.has(name))
        .sort(([, one], [, other]) => order(one) - order(other)),
    [run, critical, onlyCritical],
  );
  return (
    <section aria-label="Timeline">
      <header>
        <h2>Timeline</h2>
        <ul class="legend">
          <li>
            <i class="swatch waiting" /> waiting
          </li>
          <li>
            <i class="swatch solid" /> running
          </li>
          <li>
            <i class="swatch critical" /> critical path
          </li>
          <li>
            <label>
              <input type="checkbox" onChange={({ currentTarget }) => setOnlyCritical(currentTarget.checked)} />
              path only
            </label>
          </li>
        </ul>
      </header>
      {all.length > pageSize && <Profile noun="Jobs" items={all} scale={scale} />}
      <Listing
        noun="jobs"
        items={jobs}
        pageSize={pageSize}
        text={([name, job]) => `${name} ${job.state} ${job.cluster} ${job.reason ?? ""}`}
        head={
          <>
            <th>Job</th>
            <th class="wide">
              <Axis scale={scale} />
            </th>
            <th class="figure optional">Waited</th>
            <th class="figure">Ran</th>
          </>
        }
        row={([name, job]) => (
          <tr key={name} class={critical.has(name) ? "critical" : undefined} aria-current={name === selected}>
            <td>
              <a class="named" href={link({ run: run.id, job: name })} title={name}>
                <Mark state={job.state} />
                <span>{name}</span>
              </a>
            </td>
            <td>
              <Bars of={job} scale={scale} />
            </td>
            <Durations of={job} now={scale.to} />
          </tr>
        )}
      />
    </section>
  );
}

/** Jobs that are not ready come last. */
const order = ({ readyAt }: { readyAt?: string }) => (readyAt ? Date.parse(readyAt) : Number.MAX_SAFE_INTEGER);
