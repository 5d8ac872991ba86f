import { at } from "../plan.ts";
import { advance } from "./advance.ts";
import { awaitsPublish } from "./deliveries.ts";
import { type Batch, numbered, type Snapshot } from "./state.ts";
import { hasEnded } from "./tasks.ts";

/** What a decision asks of the world. Each part is safe to do twice. */
export interface Effects {
  /** By cluster: the batches to send, or to withdraw. */
  orders: [cluster: string, batches: number[]][];
  chores: number[];
  wakeAt: number;
}

const resendMillis = 60_000;

const isUnanswered = (batch: Batch) => batch.withdrawn !== undefined || batch.receivedAt === undefined;

function gatherNews({ plan, run, tasks }: Snapshot, wasRunning: boolean): Snapshot["run"]["news"] {
  const news: Snapshot["run"]["news"] = run.announced === undefined ? ["running"] : [];
  const announced = plan.jobs.map((job, index) => {
    if (run.announced?.[index] === "1") return "1";
    for (let number = job.firstTask; number < job.firstTask + job.taskCount; number++) {
      const task = tasks.get(number);
      if (!hasEnded(task) || (!run.simulated && run.state === "running" && awaitsPublish(job, task))) return "0";
    }
    news.push(index);
    return "1";
  });
  run.announced = announced.join("");
  return wasRunning && run.state !== "running" ? [...news, run.state] : news;
}

/**
 * Advances a run and lists what must now be done. `doneWave` is the last wave whose effects the caller knows to be
 * done. If the run is ahead of it, someone stored a decision and then died, so all that is outstanding is done again.
 */
export function decide(snapshot: Snapshot, doneWave: number | undefined, now: number): Effects {
  const { run } = snapshot;
  const again = doneWave !== run.wave;
  const { state } = run;
  let wakeAt = advance(snapshot, now);
  while (wakeAt <= now) wakeAt = advance(snapshot, now);

  const orders: Effects["orders"] = [];
  for (const [cluster, { batches, unreachable }] of Object.entries(run.clusters)) {
    const unanswered = numbered(batches).filter(([, batch]) => isUnanswered(batch));
    // The watch tells when the head is back, and until then repeats would only take the agent's workers.
    const repeats = unreachable?.part !== "head";
    const due = unanswered
      .filter(([, { sentAt }]) => sentAt === undefined || again || (repeats && now >= sentAt + resendMillis))
      .map(([number]) => number);
    for (const number of due) at(batches, number).sentAt = now;
    if (due.length > 0) orders.push([cluster, due]);
    if (repeats) for (const [, { sentAt = now }] of unanswered) wakeAt = Math.min(wakeAt, sentAt + resendMillis);
  }
  // Others add chores too, such as for a node that has died.
  const chores = numbered(run.chores).flatMap(([number, { started }]) => (again || !started ? [number] : []));
  for (const number of chores) at(run.chores, number).started = true;
  const news = gatherNews(snapshot, state === "running");
  run.news = again ? [...run.news, ...news] : news;
  if (orders.length + chores.length + run.news.length > 0) run.wave++;
  return { orders, chores, wakeAt };
}
