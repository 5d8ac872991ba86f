import { at, type Plan, taskTotal } from "../plan.ts";
import { type ClusterState, executionName, newCluster, type Snapshot } from "../run/state.ts";
import { type Task, Tasks } from "../run/tasks.ts";
import { runsAgain, type Verdict } from "./verdicts.ts";

export interface Resumed {
  plan: Plan;
  verdicts: Verdict[][];
  /** The clusters whose folder is still there, and how each is now reached. */
  folders: Record<string, Pick<ClusterState, "site" | "workdir">>;
  environment?: string;
  key: string;
  now: number;
}

/** Copies on other clusters are brought again, since nobody has looked whether they are still there. */
function carried(verdict: Verdict): Task {
  const { was, change } = verdict;
  // `after` keeps what a failed attempt left from passing for outputs.
  if (!was || runsAgain(verdict)) return { state: "pending", attempt: 1, after: was?.reason };
  const delivered = was.delivered?.filter((mark) => !mark.startsWith("on:") && !(change && mark === "published"));
  return { ...was, delivered, publishError: undefined };
}

/** Turns a run that has ended into its next generation. `serial` goes on, so that no name in a queue is used twice. */
export function nextGeneration(snapshot: Snapshot, { plan, verdicts, folders, environment, key, now }: Resumed): void {
  const { run } = snapshot;
  const tasks = plan === snapshot.plan ? snapshot.tasks : new Tasks(taskTotal(plan));
  for (const [index, job] of plan.jobs.entries()) {
    for (const [n, verdict] of at(verdicts, index).entries()) {
      const isUntouched = !verdict.change && !verdict.was?.delivered && tasks === snapshot.tasks;
      if (!isUntouched) tasks.set(job.firstTask + n, carried(verdict));
    }
  }
  const counters = { generation: run.generation + 1, epoch: 1, strikes: 0 };
  snapshot.plan = plan;
  snapshot.tasks = tasks;
  snapshot.run = {
    ...run,
    ...counters,
    state: "running",
    execution: executionName({ ...run, ...counters }),
    environment,
    resumed: { at: now, key },
    endedAt: undefined,
    stop: undefined,
    clusters: Object.fromEntries(
      Object.keys(plan.clusters).map((name) => [name, { ...newCluster(), ...folders[name] }]),
    ),
    chores: {},
    announced: verdicts.map((own) => (own.some(({ change }) => change) ? "0" : "1")).join(""),
    news: ["running"],
    tails: {},
  };
}
