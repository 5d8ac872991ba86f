import pMap from "p-map";
import { getLog, type LogPiece } from "#core/api/logs";
import { redeem } from "#core/api/tickets";
import type { TaskView } from "#core/api/views";
import { type LogName, type LogTail, logKey, streams } from "#web/source";
import { call } from "../client.ts";
import { withEnvironment } from "../environment.ts";
import { messageOf, UnreachableError } from "../failure.ts";
import { note } from "../output.ts";

const [tailBytes, patienceSeconds, mostInReport] = [32_768, 60, 10];

export async function readTail(name: LogName): Promise<LogTail> {
  const deadline = Date.now() + patienceSeconds * 1000;
  const { text = "", size } = await withEnvironment((environment) =>
    redeem<LogPiece>((ticket) => {
      if (Date.now() > deadline) throw new UnreachableError(`The cluster did not answer in ${patienceSeconds} s.`);
      return call(getLog, { ...name, tail: tailBytes, environment, ticket });
    }),
  );
  return { text, size, whole: size <= tailBytes };
}

/** The logs of the first few failed tasks, taking every job in turn. A cluster that is down costs a report only these. */
export async function failedTails(id: string, tasks: TaskView[]): Promise<Record<string, LogTail>> {
  const seen = new Map<string, number>();
  const names = tasks
    .filter(({ state, startedAt }) => state === "failed" && startedAt)
    .map(({ job, index }) => ({ job, task: index, turn: seen.set(job, (seen.get(job) ?? 0) + 1).get(job) ?? 0 }))
    .sort((one, other) => one.turn - other.turn)
    .slice(0, mostInReport)
    .flatMap(({ job, task }) => streams.map((stream) => ({ id, job, task, stream })));

  const tails: Record<string, LogTail> = {};
  const read = async (name: LogName) => {
    tails[logKey(name)] = await readTail(name);
  };
  await pMap(names, read, { concurrency: 3 }).catch((error) => note(`Some logs are left out. ${messageOf(error)}`));
  return tails;
}
