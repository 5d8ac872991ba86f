import { useMemo } from "preact/hooks";
import type { TaskView } from "#core/api/views";
import { at } from "#core/plan";
import { Durations } from "../charts/bars.tsx";
import { Grid } from "../charts/grid.tsx";
import { axesOf } from "../charts/grid-layout.ts";
import { assignments } from "../format.ts";
import { Listing } from "../listing.tsx";
import { length, phases } from "../phases.ts";
import { link } from "../place.ts";
import { Mark } from "../states.tsx";

interface Props {
  run: string;
  tasks: TaskView[];
  selected: TaskView;
}

const describe = ({ index, values, state, reason }: TaskView) =>
  [`Task ${index}`, assignments(values), state, reason].filter(Boolean).join(" · ");

export function SweepGrid({ run, tasks, selected }: Props) {
  const axes = useMemo(() => axesOf(tasks.map((task) => task.values)), [tasks]);
  return (
    <Grid
      name={`Tasks of ${selected.job}`}
      cells={tasks}
      axes={axes}
      selected={selected.index}
      describe={(index) => describe(at(tasks, index))}
      onSelect={(task) => location.replace(link({ run, job: selected.job, task }))}
    />
  );
}

/** The tasks to look at first: those that failed, and then the slowest. */
export function TaskList({ run, tasks, selected, now }: Props & { now: number }) {
  const sorted = useMemo(
    () =>
      tasks
        .map((task) => ({ task, failed: Number(task.state === "failed"), ran: length(phases(task, now).running) }))
        .sort((one, other) => other.failed - one.failed || other.ran - one.ran)
        .map(({ task }) => task),
    [tasks],
  );
  return (
    <article>
      <h3>Failed tasks first, then the slowest</h3>
      <Listing
        noun="tasks"
        items={sorted}
        pageSize={6}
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
              <code>{assignments(task.values)}</code> <span class="quiet whole">{task.reason}</span>
            </td>
            <Durations of={task} now={now} />
          </tr>
        )}
      />
    </article>
  );
}
