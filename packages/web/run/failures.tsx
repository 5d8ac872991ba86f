import { useState } from "preact/hooks";
import type { JobView, RunView } from "#core/api/views";
import { counted, number, total } from "#core/counts";
import { cause } from "../cause.ts";
import { moment } from "../format.ts";
import { LogText } from "../job/log.tsx";
import { link } from "../place.ts";
import { Mark } from "../states.tsx";

/** A sweep counts from its first failed task, while the rest still run. */
export const hasFailed = (job: JobView) => job.state === "failed" || Boolean(job.tasks.failed);

/** All that is wrong with a run, earliest failure first, since later ones often follow from it. */
export function Failures({ run }: { run: RunView }) {
  const [shown, setShown] = useState(2);
  const failed = Object.entries(run.jobs)
    .filter(([, job]) => hasFailed(job))
    .sort(([, one], [, other]) => (one.endedAt ?? "").localeCompare(other.endedAt ?? ""));
  return (
    <>
      {run.message && <p class={`notice ${run.state}`}>{run.message}</p>}
      {Object.entries(run.clusters).map(
        ([name, { unreachableSince, message }]) =>
          unreachableSince && (
            <p key={name} class="notice queued">
              <b>{name}</b> has not answered since {moment(unreachableSince)}. {message}
            </p>
          ),
      )}
      {failed.slice(0, shown).map(([name, job]) => (
        <section key={name} class="failure failed" aria-label={`Failure of ${name}`}>
          <header>
            <h2>
              <a class="named" href={link({ run: run.id, job: name, task: job.failedTask })}>
                <Mark state="failed" />
                <span>{name}</span>
              </a>
            </h2>
            <p>{cause(job)}</p>
            <span class="quiet">{facts(job).join(" · ")}</span>
          </header>
          {job.logTail && <LogText text={job.logTail} />}
        </section>
      ))}
      {failed.length > shown && (
        <button type="button" onClick={() => setShown(shown + 10)}>
          {counted(failed.length - shown, "more failed job")}
        </button>
      )}
    </>
  );
}

function facts({ tasks, failedTask, attempts, cluster }: JobView) {
  const inSweep = total(tasks) > 1 && tasks.failed;
  return [
    inSweep && `task ${failedTask}`,
    inSweep && `${number(inSweep)} of ${number(total(tasks))} failed`,
    attempts > 1 && `${attempts} attempts`,
    `on ${cluster}`,
  ].filter(Boolean);
}
