import { useMemo } from "preact/hooks";
import type { TaskView } from "#core/api/views";
import { at } from "#core/plan";
import { briefCause } from "../cause.ts";
import { Durations } from "../charts/bars.tsx";
import { Grid } from "../charts/grid.tsx";
import { axesOf } from "../charts/grid-layout.ts";
import { assignments, duration } from "../format.ts";
import { Listing } from "../listing.tsx";
import { length, phases } from "../phases.ts";
import { link } from "../place.ts";
import { Mark } from "../states.tsx";

interface Props {
  run: string;
  tasks: TaskView[];
  selected: TaskView;
  now: number;
}

const describe = (task: TaskView) =>
  [`Task ${task.index}`, assignments(task.values), task.state, briefCause(task)].filter(Boolean).join(" · ");

const ran = (task: TaskView, now: number) => length(phases(task, now).running);

/** Below this, differences in running time are noise. */
const shadedFromMillis = 1000;

export function SweepGrid({ run, tasks, selected, now }: Props) {
  const { cells, longest } = useMemo(() => {
    const times = tasks.map((task) => (task.state === "succeeded" ? ran(task, now) : 0));
    const longest = times.reduce((one, other) => Math.max(one, other), 0);
    if (longest < shadedFromMillis) return { cells: tasks };
    return { cells: tasks.map(({ state }, index) => ({ state, weight: at(times, index) / longest })), longest };
  }, [tasks]);
  const axes = useMemo(() => axesOf(tasks.map((task) => task.values)), [tasks]);
  return (
    <Grid
      name={`Tasks of ${selected.job}`}
      cells={cells}
      hint={longest ? `stronger green ran longer, up to ${duration(longest)}` : undefined}
      axes={axes}
      selected={selected.index}
      describe={(index) => describe(at(tasks, index))}
      onSelect={(task) => location.replace(link({ run, job: selected.job, task }))}
    />
  );
}

/** The tasks to look at first: those that failed, and then the slowest. */
export function TaskList({ run, tasks, selected, now }: Props) {
  const sorted = useMemo(
    () =>
      tasks
        .map((task) => ({ task, failed: Number(task.state === "failed"), millis: ran(task, now) }))
        .sort((one, other) => other.failed - one.failed || other.millis - one.millis)
        .map(({ task }) => task),
    [tasks],
  );
  return (
    <article>
      <h3>Failed tasks first, then the slowest</h3>
      <Listing
        noun="tasks"
        items={sorted}
        pageSize={5}
        text={(task) => `${describe(task)} ${task.node ?? ""}`}
        head={
          <>
            <th>Task</th>
            <th class="wide">Values</th>
            <th class="figure optional">Waited</th>
            <th class="figure">Ran</th>
          </>
        }
        row={(task) => (
          <tr key={task.index} aria-current={task === selected}>
            <td>
              <a class="named" href={link({ run, job: task.job, task: task.index })}>
                <Mark state={task.state} />
                {task.index}
              </a>
            </td>
            <td class="text">
              <code>{assignments(task.values)}</code> <span class="quiet whole">{briefCause(task)}</span>
            </td>
            <Durations of={task} now={now} />
          </tr>
        )}
      />
    </article>
  );
}
