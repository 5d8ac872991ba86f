import { fromRanges, toRanges } from "../lists.ts";
import { at, type Job, jobOfTask, type Plan, perPlan } from "../plan.ts";
import { failAttempt } from "./attempts.ts";
import { addChore, hasChore } from "./chores.ts";
import { dependantsOf, type Progress, type Ready, upstreamOf } from "./graph.ts";
import type { Snapshot } from "./state.ts";
import type { Task } from "./tasks.ts";

type Action = "publish" | "store" | "bring" | "save";

const markOf = (action: Action, cluster: string) =>
  ({ publish: "published", store: "stored", save: "stored", bring: `on:${cluster}` })[action];

export const lacks = (task: Task, mark: string) => task.state === "succeeded" && !task.delivered?.includes(mark);

export const awaitsPublish = (job: Job, task: Task) =>
  job.publish.length > 0 && lacks(task, "published") && task.publishError === undefined;

/** Such as a login node's shell and its Slurm. */
function shareFolder({ clusters }: Plan, ...names: [string, string]): boolean {
  const [one, other] = names.map((name) => {
    const { provision, instance, user, ssh, jump, baseDir } = at(clusters, name);
    return provision ? name : JSON.stringify([instance, user, ssh, jump, baseDir]);
  });
  return one === other;
}

/** The jobs whose files may have to go somewhere. */
const senders = perPlan((plan) =>
  [...plan.jobs.entries()].filter(([index, { cluster, outputs, publish }]) => {
    const isElsewhere = (next: number) => at(plan.jobs, next).cluster !== cluster;
    return publish.length > 0 || (outputs.length > 0 && dependantsOf(plan, index).some(isElsewhere));
  }),
);

/**
 * Starts the chores that move outputs: `publish` once a job has ended; `store` and then `bring` for a dependant on
 * another cluster. A cluster has one of each at a time, which takes all that is due. After a resume a cluster may
 * have to open for this alone; returns those that are awaited.
 */
export function startDeliveries(snapshot: Snapshot, progress: Progress[], now: number): string[] {
  const { plan, run, tasks } = snapshot;
  const due = new Map<string, { action: Action; cluster: string; numbers: number[] }>();
  const add = (action: Action, cluster: string, job: Job, test: (task: Task) => boolean) => {
    const { phase } = at(run.clusters, cluster);
    const isEarly = (phase === "unused" || phase === "opening") && action !== "bring";
    if ((phase !== "open" && !isEarly) || hasChore(run, cluster, action)) return;
    const delivery = due.get(`${action} ${cluster}`) ?? { action, cluster, numbers: [] };
    for (const number of tasks.where(test, job.firstTask, job.taskCount)) delivery.numbers.push(number);
    if (delivery.numbers.length > 0) due.set(`${action} ${cluster}`, delivery);
  };

  for (const [index, job] of senders(plan)) {
    // No more tasks will succeed on a cluster that has failed, and it closes without waiting for them.
    const ended = at(progress, index).open === 0 || at(run.clusters, job.cluster).failure !== undefined;
    if (ended && job.publish.length > 0) add("publish", job.cluster, job, (task) => awaitsPublish(job, task));
    if (job.outputs.length === 0) continue;
    const takers = dependantsOf(plan, index)
      .filter((n) => at(progress, n).pending > 0 && (ended || at(plan.jobs, n).each === index))
      .map((n) => at(plan.jobs, n).cluster)
      .filter((cluster) => !shareFolder(plan, cluster, job.cluster));
    if (takers.length > 0) add("store", job.cluster, job, (task) => lacks(task, "stored"));
    for (const cluster of new Set(takers)) {
      add("bring", cluster, job, (task) => lacks(task, `on:${cluster}`) && !lacks(task, "stored"));
    }
  }
  return [...due.values()].flatMap(({ action, cluster, numbers }) => {
    const { phase, failure } = at(run.clusters, cluster);
    const isCancelled = run.stop && run.stop.cause !== "failure";
    if (phase !== "open" && !failure && !isCancelled) return cluster;
    addChore(run, cluster, { action, tasks: toRanges(numbers) });
    if (phase !== "open") endDelivery(snapshot, run.serial, failure?.message ?? "The run was stopped first.", now);
    return [];
  });
}

/** Those of a job's ready tasks whose inputs from other clusters have arrived. */
export function supplied({ plan, tasks }: Snapshot, ready: Ready): Ready {
  const { job } = ready;
  const absent = (task: Task) => lacks(task, `on:${job.cluster}`);
  let numbers = ready.tasks;
  for (const index of upstreamOf(job)) {
    const { cluster, outputs, firstTask, taskCount } = at(plan.jobs, index);
    if (outputs.length === 0 || shareFolder(plan, cluster, job.cluster)) continue;
    if (index === job.each) numbers = numbers.filter((n) => !absent(tasks.get(n - job.firstTask + firstTask)));
    else if (tasks.where(absent, firstTask, taskCount).length > 0) numbers = [];
  }
  return { ...ready, tasks: numbers };
}

/** Fails a job's tasks that wait for the outputs of those in `failed`. */
function failTakers(snapshot: Snapshot, job: Job, failed: Map<number, string>, now: number): void {
  const { plan, tasks } = snapshot;
  const needed = [...failed].find(([task]) => job.needs.some((need) => plan.jobs[need] === jobOfTask(plan, task)));
  const partners = job.each === undefined ? Number.NaN : at(plan.jobs, job.each).firstTask - job.firstTask;
  for (const task of tasks.where(({ state }) => state === "pending", job.firstTask, job.taskCount)) {
    const message = needed?.[1] ?? failed.get(task + partners);
    if (message !== undefined) failAttempt(snapshot, task, { reason: "transfer", message }, now);
  }
}

const unsaved = "Saving its logs and outputs failed";

function endSave({ run }: Snapshot, cluster: string, error: string | undefined, now: number): void {
  const state = at(run.clusters, cluster);
  state.saving = error === undefined ? { done: true } : { error: error.slice(0, 1000), failedAt: now };
  if (state.message?.startsWith(unsaved)) state.message = undefined;
  if (error === undefined) return;
  const until = new Date(at(state, "fleet").deadline).toISOString();
  state.message = `${unsaved}: ${state.saving.error} The nodes are kept until ${until}, and it is tried every minute. To give up: muster cancel ${run.id}`;
}

/**
 * Records how a delivery went. A failed transfer fails the tasks that were waiting for it. Where only some tasks'
 * files failed, `errors` has those tasks.
 */
export function endDelivery(
  snapshot: Snapshot,
  number: number,
  error: string | undefined,
  now: number,
  errors?: Map<number, string>,
): void {
  const { plan, run, tasks } = snapshot;
  const chore = run.chores[number];
  if (!chore || !("tasks" in chore)) return;
  delete run.chores[number];
  const failed = new Map<number, string>();
  const mark = markOf(chore.action, chore.cluster);
  for (const task of fromRanges(chore.tasks)) {
    const own = errors ? errors.get(task) : error;
    if (own !== undefined) failed.set(task, own.slice(0, 1000));
    else if (lacks(tasks.get(task), mark))
      tasks.update(task, { delivered: [...(tasks.get(task).delivered ?? []), mark] });
  }
  if (chore.action === "save") endSave(snapshot, chore.cluster, error, now);
  else if (chore.action === "publish") for (const [task, publishError] of failed) tasks.update(task, { publishError });
  else {
    const takers = plan.jobs.filter(({ cluster }) =>
      chore.action === "bring" ? cluster === chore.cluster : !shareFolder(plan, cluster, chore.cluster),
    );
    for (const job of takers) failTakers(snapshot, job, failed, now);
  }
}
