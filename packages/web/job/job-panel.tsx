import { useEffect, useRef } from "preact/hooks";
import type { RunView, TaskView } from "#core/api/views";
import { total } from "#core/counts";
import { at } from "#core/plan";
import { cause } from "../cause.ts";
import { Profile } from "../charts/profile.tsx";
import { Facts } from "../facts.tsx";
import { assignments, duration, moment } from "../format.ts";
import { useLoaded } from "../loaded.ts";
import { between, length, phases } from "../phases.ts";
import type { Source } from "../source.ts";
import { Badge, Tally } from "../states.tsx";
import { SweepGrid, TaskList } from "./sweep.tsx";
import { TaskLog } from "./task-log.tsx";

interface Props {
  source: Source;
  run: RunView;
  name: string;
  index?: number;
  now: number;
}

export function JobPanel({ source, run, name, index, now }: Props) {
  const job = at(run.jobs, name);
  // Every task is read each time, so a sweep of 10,000 is refreshed every 5 s at most.
  const refresh = { revision: JSON.stringify(job), restMillis: total(job.tasks) / 2 };
  const { value: tasks, error } = useLoaded(`${run.id} ${name}`, () => source.tasks(run.id, name), refresh);
  const task = tasks?.[index ?? job.failedTask ?? 0] ?? tasks?.[0];
  const isSweep = total(job.tasks) > 1;

  const heading = useRef<HTMLElement>(null);
  useEffect(() => {
    // The link that opened this job may be a screen away.
    if (document.activeElement instanceof HTMLAnchorElement) heading.current?.scrollIntoView({ block: "nearest" });
  }, [name]);

  return (
    <section class="job" aria-label={`Job ${name}`}>
      <header ref={heading}>
        <h2>{name}</h2>
        <Badge state={job.state} />
        <span class="quiet">on {job.cluster}</span>
      </header>
      {error && <p class="notice failed">{error}</p>}
      {isSweep && <Tally tasks={job.tasks} />}
      {(!isSweep || job.failedTask === undefined) && <p>{cause(job)}</p>}
      {tasks && task && (
        <>
          {isSweep && <SweepGrid run={run.id} tasks={tasks} selected={task} now={now} />}
          {isSweep && job.startedAt && (
            <Profile noun="Tasks" items={tasks} scale={between(job.startedAt, job.endedAt, now)} />
          )}
          <article>
            {isSweep && (
              <header>
                <h3>Task {task.index}</h3>
                <Badge state={task.state} />
                <code>{assignments(task.values)}</code>
              </header>
            )}
            {isSweep && <p>{cause(task)}</p>}
            <TaskFacts task={task} now={now} />
            {(task.startedAt || task.attempts > 1) && !run.simulated && (
              <TaskLog key={name} source={source} run={run.id} task={task} />
            )}
          </article>
          {isSweep && <TaskList key={name} run={run.id} tasks={tasks} selected={task} now={now} />}
        </>
      )}
    </section>
  );
}

function TaskFacts({ task, now }: { task: TaskView; now: number }) {
  const { waiting, running } = phases(task, now);
  return (
    <Facts
      of={{
        Started: task.startedAt && moment(task.startedAt),
        Waited: waiting && duration(length(waiting)),
        Ran: running && duration(length(running)),
        Attempts: task.attempts > 1 && task.attempts,
        "Exit code": task.exitCode,
        Node: task.node,
        Outputs: task.outputs?.join(", "),
      }}
    />
  );
}
