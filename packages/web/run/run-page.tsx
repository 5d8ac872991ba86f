import { useEffect, useMemo, useState } from "preact/hooks";
import type { JobView, RunView } from "#core/api/views";
import { total } from "#core/counts";
import { assignments, moment } from "../format.ts";
import { JobPanel } from "../job/job-panel.tsx";
import { runPollMillis, useLoaded } from "../loaded.ts";
import { between } from "../phases.ts";
import type { Place } from "../place.ts";
import type { Source } from "../source.ts";
import { RunBadge } from "../states.tsx";
import { Action } from "./actions.tsx";
import { Clusters } from "./clusters.tsx";
import { criticalPath } from "./critical-path.ts";
import { Failures, hasFailed } from "./failures.tsx";
import { Files } from "./files.tsx";
import { Graph } from "./graph.tsx";
import { Summary } from "./summary.tsx";
import { Timeline } from "./timeline.tsx";

export function RunPage({ source, id, place }: { source: Source; id: string; place: Place }) {
  const [revision, setRevision] = useState(0);
  const { value: run, error } = useLoaded<RunView>(id, (last) => source.run(id, last), {
    pollMillis: source.live ? runPollMillis : undefined,
    revision,
  });
  useEffect(() => {
    if (run) document.title = `${run.name}: ${run.state} · Muster`;
  }, [run]);

  return (
    <>
      {error && (
        <p class="notice failed" role="alert">
          {error}
        </p>
      )}
      {run && (
        <>
          <header class="title">
            <h1>{run.name}</h1>
            <span role="status">
              <RunBadge run={run} />
            </span>
            {source.live && <Action run={run} onDone={() => setRevision(revision + 1)} />}
            <p class="quiet">
              <code>{run.id}</code> · started {moment(run.createdAt)} by {run.startedBy}
              {run.resumedAt && ` · resumed ${moment(run.resumedAt)}`}
              {Object.keys(run.inputs).length > 0 && (
                <>
                  {" "}
                  · <code>{assignments(run.inputs)}</code>
                </>
              )}
            </p>
          </header>
          <Failures run={run} />
          <Sections source={source} run={run} place={place} />
        </>
      )}
    </>
  );
}

function Sections({ source, run, place }: { source: Source; run: RunView; place: Place }) {
  const scale = between(run.resumedAt ?? run.createdAt, run.endedAt, source.now());
  const path = useMemo(() => criticalPath(run.jobs, scale), [run, Math.floor(scale.to / 1000)]);
  // Chosen once, so that the panel does not change under the reader as the run goes on.
  const [first] = useState(() => mostTelling(run));
  const selected =
    [place.job, first].find((name) => name !== undefined && Object.hasOwn(run.jobs, name)) ?? mostTelling(run);
  return (
    <>
      <Summary run={run} path={path} scale={scale} />
      <div class="columns">
        <Graph run={run} selected={selected} critical={path.jobs} now={scale.to} />
        <JobPanel source={source} run={run} name={selected} index={place.task} now={scale.to} />
        <div class="stack">
          <Timeline run={run} selected={selected} critical={path.jobs} scale={scale} />
          <Files source={source} run={run} />
          <Clusters run={run} scale={scale} />
        </div>
      </div>
    </>
  );
}

/** A failed job, else a running one, else any; the largest of them. */
function mostTelling({ jobs }: RunView): string {
  const urgency = (job: JobView) => (hasFailed(job) ? 2 : Number(job.state === "running"));
  const [[name] = [""]] = Object.entries(jobs).sort(
    ([, one], [, other]) => urgency(other) - urgency(one) || total(other.tasks) - total(one.tasks),
  );
  return name;
}
