import { useEffect } from "preact/hooks";
import { number, total } from "#core/counts";
import { ask } from "./api.ts";
import { duration, moment } from "./format.ts";
import { Listing } from "./listing.tsx";
import { runPollMillis, useLoaded } from "./loaded.ts";
import { between, length } from "./phases.ts";
import { link } from "./place.ts";
import { Progress, RunBadge } from "./states.tsx";

const mostRuns = 200;

export function RunList() {
  const { value: runs, error } = useLoaded("runs", () => ask("runs", { limit: mostRuns }), {
    pollMillis: runPollMillis,
  });
  useEffect(() => {
    document.title = "Runs · Muster";
  }, []);
  return (
    <>
      {error && (
        <p class="notice failed" role="alert">
          {error}
        </p>
      )}
      <header class="title">
        <h1>Runs</h1>
        {runs?.length === mostRuns && <span class="quiet">the latest {mostRuns}</span>}
      </header>
      {runs?.length === 0 && (
        <p>
          No runs yet. Start one with <code>muster run workflow.yaml</code>, and it appears here.
        </p>
      )}
      {runs && runs.length > 0 && (
        <section>
          <Listing
            noun="runs"
            items={runs}
            pageSize={20}
            text={(run) => `${run.name} ${run.id} ${run.state} ${run.startedBy}`}
            head={
              <>
                <th>Run</th>
                <th>State</th>
                <th class="wide optional">Tasks</th>
                <th class="optional" />
                <th class="optional">Started</th>
                <th class="figure">Elapsed</th>
              </>
            }
            row={(run) => (
              <tr key={run.id}>
                <td>
                  <a class="named" href={link({ run: run.id })}>
                    <b>{run.name}</b>
                  </a>
                  <code class="quiet whole">{run.id}</code>
                </td>
                <td>
                  <RunBadge run={run} />
                </td>
                <td class="optional">
                  <Progress tasks={run.tasks} />
                </td>
                <td class="figure quiet optional">
                  {number(run.tasks.succeeded ?? 0)} of {number(total(run.tasks))}
                </td>
                <td class="optional">
                  {moment(run.createdAt)}
                  <div class="named quiet">
                    <span>{run.startedBy}</span>
                  </div>
                </td>
                <td class="figure">{duration(length(between(run.createdAt, run.endedAt, Date.now())))}</td>
              </tr>
            )}
          />
        </section>
      )}
    </>
  );
}
