import { useEffect, useMemo } from "preact/hooks";
import type { JobView, RunView } from "#core/api/views";
import { counted, number, total } from "#core/counts";
import { at } from "#core/plan";
import { briefCause } from "../cause.ts";
import { Grid } from "../charts/grid.tsx";
import { useWidth } from "../charts/width.ts";
import { duration } from "../format.ts";
import { length, phases } from "../phases.ts";
import { link } from "../place.ts";
import { Mark, Progress } from "../states.tsx";
import { box, layOut, mostNeighbours, partToDraw } from "./graph-layout.ts";

interface Props {
  run: RunView;
  selected: string;
  critical: Set<string>;
  now: number;
}

export function Graph({ run, selected, critical, now }: Props) {
  const [names, jobs] = useMemo(() => [Object.keys(run.jobs), Object.values(run.jobs)] as const, [run]);
  const drawing = useMemo(() => layOut(partToDraw(run.jobs, selected)), [run, selected]);
  const nextOnPath = new Map([...critical].map((name, step, path) => [name, path[step + 1]]));
  const partial = drawing.boxes.length < names.length;

  // A large graph shrinks while its text can still be read, and then scrolls.
  const [frame, width] = useWidth();
  const zoom = Math.max(0.8, Math.min(1, (width - 1) / drawing.width, 650 / drawing.height));
  useEffect(() => {
    const place = drawing.boxes.find(({ name }) => name === selected);
    if (!frame.current || !place) return;
    const [x, y] = [zoom * (place.x + box.width / 2), zoom * (place.y + box.height / 2)];
    frame.current.scrollTo(x - width / 2, y - frame.current.clientHeight / 2);
  }, [selected, width]);

  return (
    <section aria-label="Graph">
      <header>
        <h2>Graph</h2>
        <span class="quiet">{counted(names.length, "job")}</span>
      </header>
      {partial && (
        <Grid
          name="All jobs"
          cells={jobs}
          selected={names.indexOf(selected)}
          describe={(index) => `${at(names, index)} · ${at(jobs, index).state}`}
          onSelect={(index) => location.replace(link({ run: run.id, job: names[index] }))}
        />
      )}
      {partial && (
        <h3>
          {selected}, with up to {mostNeighbours} of its needs and of its dependants
        </h3>
      )}
      <div class="graph scrolls" ref={frame}>
        <div style={{ zoom, width: `${drawing.width}px`, height: `${drawing.height}px` }}>
          <svg width={drawing.width} height={drawing.height} aria-hidden="true">
            {drawing.edges.map(({ from, to, path }) => (
              <path
                key={`${from} ${to}`}
                d={path}
                class={nextOnPath.get(from) === to ? "critical" : undefined}
                stroke-dasharray={at(run.jobs, to).each === from ? "4 3" : undefined}
              />
            ))}
          </svg>
          {drawing.boxes.map(({ name, x, y }) => {
            const job = at(run.jobs, name);
            return (
              <a
                key={name}
                class={job.state}
                href={link({ run: run.id, job: name })}
                title={name}
                aria-current={name === selected}
                style={{ left: `${x}px`, top: `${y}px`, width: `${box.width}px`, height: `${box.height}px` }}
              >
                <Mark state={job.state} />
                <b>{name}</b>
                <small>{caption(job, now)}</small>
                {total(job.tasks) > 1 && <Progress tasks={job.tasks} />}
              </a>
            );
          })}
        </div>
      </div>
    </section>
  );
}

function caption(job: JobView, now: number): string {
  if (total(job.tasks) > 1) return `${number(job.tasks.succeeded ?? 0)} of ${number(total(job.tasks))}`;
  const { running } = phases(job, now);
  return briefCause(job) ?? (running ? duration(length(running)) : job.state);
}
