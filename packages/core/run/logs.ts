import type { LogRequest } from "../api/logs.ts";
import { InputError, NotFoundError } from "../errors.ts";
import type { Job, Plan } from "../plan.ts";
import { quoted, suggestion } from "../workflow/problems.ts";
import type { Run, Snapshot } from "./state.ts";
import { hasEnded, isLive, type Task } from "./tasks.ts";

export function jobNamed({ jobs }: Plan, name: string): Job {
  const job = jobs.find((job) => job.name === name);
  if (job) return job;
  const names = jobs.map((job) => job.name);
  throw new NotFoundError(`This run has no job named ${quoted(name)}. ${suggestion(name, names)}`);
}

/** Under the run's folder, which two clusters on one file system share. */
export const ledgerPath = (generation: number, cluster: string) => `.muster/${generation}.${cluster}`;

/** As in `Task.log`. */
export const logPath = (cluster: string, ...[generation = 0, batch, position]: (number | undefined)[]) =>
  `${ledgerPath(generation, cluster)}/batches/${batch}/logs/${position}`;

/** A live task may have started long before the record of that is gathered. */
function latestLog({ generation }: Run, task: Task): string | undefined {
  const numbers = isLive(task) ? [generation, task.batch, task.position] : task.log?.match(/(?<=\/)\d+/g);
  return numbers?.join("-");
}

/** What a member's own log has in its name. */
function memberSuffix({ name, body }: Job, member: string): string {
  if (!("roles" in body)) throw new InputError(`${name} has no roles, so it has no members.`);
  const [, wanted = "", index = "0"] = /^(.*?)(?::(\d+))?$/s.exec(member) ?? [];
  const role = body.roles.find((role) => role.name === wanted);
  const names = body.roles.map((role) => role.name);
  if (!role) throw new NotFoundError(`${name} has no role ${quoted(wanted)}. ${suggestion(wanted, names)}`);
  if (Number(index) >= role.count)
    throw new NotFoundError(`The last member of that role is ${wanted}:${role.count - 1}.`);
  return `.${wanted}.${Number(index)}`;
}

/** Which file a request for a log means, and whether it may still grow. */
export function findLog({ plan, run, tasks }: Snapshot, asked: LogRequest) {
  const job = jobNamed(plan, asked.job);
  const { name, firstTask, taskCount } = job;
  const range = taskCount === 1 ? "only task 0" : `tasks 0 to ${taskCount - 1}`;
  if (asked.task === undefined && taskCount > 1) throw new InputError(`${name} has ${range}. Choose one with --task.`);
  const { task: index = 0 } = asked;
  if (index >= taskCount) throw new NotFoundError(`${name} has no task ${index}: it has ${range}.`);

  const task = tasks.get(firstTask + index);
  const latest = latestLog(run, task);
  const { log = latest } = asked;
  const suffix = `${asked.member ? memberSuffix(job, asked.member) : ""}.${asked.stream === "stdout" ? "out" : "err"}`;
  const file = log && logPath(job.cluster, ...log.split("-").map(Number)) + suffix;
  return { job, file, facts: { log, latest, attempt: task.attempt, ended: hasEnded(task) } };
}
