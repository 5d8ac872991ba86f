import { loseCluster } from "#core/run/batches";
import { choreExecutionName, machineOf, retryingTeardown } from "#core/run/chores";
import { endDelivery } from "#core/run/deliveries";
import { executionName, numbered, type Snapshot } from "#core/run/state";
import { describeExecution, startChore, startExecution } from "./machines.ts";
import { changeRun } from "./runs.ts";
import type { Stage } from "./stage.ts";

const mostStrikes = 3;

const keptFailing = (execution: string, cause: string) => `Its execution ${execution} kept failing. ${cause}`.trim();

/** Cancelling is a stored request, which the run's execution carries out. A run that has ended stays as it is. */
export function cancelRun(stage: Stage, runId: string): Promise<Snapshot> {
  return changeRun(stage, runId, (snapshot) => {
    const { run } = snapshot;
    if (run.state === "running" && run.stop?.cause !== "fault")
      run.stop = { cause: "cancel", message: "It was cancelled." };
    return snapshot;
  });
}

/** Gives a run to a new execution, unless it has gone to another since `from`. One that was aborted means cancel. */
export async function restartRun(
  stage: Stage,
  runId: string,
  from: string,
  status?: string,
  cause = "",
): Promise<void> {
  const execution = await changeRun(stage, runId, ({ run }) => {
    if (run.execution !== from) return run.execution;
    run.epoch++;
    run.execution = executionName(run);
    if (run.state !== "running") return run.execution;
    if (status === "ABORTED") run.stop ??= { cause: "cancel", message: "Its execution was stopped." };
    if (status === "FAILED" || status === "TIMED_OUT") run.strikes++;
    if (run.strikes >= mostStrikes) run.stop ??= { cause: "fault", message: keptFailing(from, cause) };
    // If it cannot even stop in order, it ends, and the sweeper takes its nodes.
    if (run.strikes >= 2 * mostStrikes) Object.assign(run, { state: "failed", endedAt: Date.now() });
    return run.execution;
  });
  await startExecution(stage, "run", execution, { runId });
}

/** A teardown is tried for ever, since it may have nodes to end. Other chores fail what waits for them. */
function giveUp(snapshot: Snapshot, number: number, cause: string, now: number): void {
  const { chores, clusters } = snapshot.run;
  const chore = chores[number];
  const state = chore && clusters[chore.cluster];
  if (!chore || !state) return;
  const message = keptFailing(chore.execution, cause);
  if (machineOf[chore.action] === "teardown") state.message ??= `${retryingTeardown} ${message}`;
  else if (machineOf[chore.action] === "publish") endDelivery(snapshot, number, message, now);
  else {
    delete chores[number];
    loseCluster(snapshot, chore.cluster, { reason: "provision", message }, now);
  }
}

/** Starts again, from the top, each of a run's executions that has ended with its work undone. */
export async function restartDead(stage: Stage, snapshot: Snapshot): Promise<void> {
  const { run } = snapshot;
  const { status, cause } = await describeExecution(stage, "run", run.execution);
  if (status !== "RUNNING") await restartRun(stage, run.id, run.execution, status, cause);

  for (const [number, { action, execution }] of numbered(run.chores)) {
    const { status, cause } = await describeExecution(stage, machineOf[action], execution);
    if (status === "RUNNING") continue;
    // It may be about to start, and then must keep its name.
    if (status === undefined) {
      await startChore(stage, snapshot, number);
      continue;
    }
    const newest = await changeRun(stage, run.id, (newest) => {
      const chore = newest.run.chores[number];
      if (chore?.execution !== execution) return undefined;
      if (++chore.strikes >= mostStrikes) giveUp(newest, number, cause, Date.now());
      chore.execution = choreExecutionName(newest.run, number, chore.strikes);
      return newest;
    });
    if (newest?.run.chores[number]) await startChore(stage, newest, number);
  }
}
