import { DeleteCommand } from "@aws-sdk/lib-dynamodb";
import type { RunSummary } from "#core/api/views";
import { InputError, NotFoundError } from "#core/errors";
import { table as layout } from "#topology/index";
import { unless } from "./errors.ts";
import { runIdLength } from "./run-ids.ts";
import { runPartition } from "./runs.ts";
import type { Stage } from "./stage.ts";
import { failedCondition, partition, putRow, queryAll, rowAt, table } from "./table.ts";

/** Newest first. It reads an index, which may lag by a moment. */
export async function listRuns(stage: Stage, limit: number): Promise<RunSummary[]> {
  const query = {
    IndexName: layout.index.name,
    KeyConditionExpression: "#list = :list",
    ExpressionAttributeNames: { "#list": "list" },
    ExpressionAttributeValues: { ":list": "runs" },
    ScanIndexForward: false,
  };
  return (await queryAll<{ summary: string }>(stage, query, limit)).map(({ summary }) => JSON.parse(summary));
}

export async function resolveRunId(stage: Stage, prefix: string): Promise<string> {
  if (prefix.length >= runIdLength) return prefix;
  const query = {
    KeyConditionExpression: "pk = :pk AND begins_with(sk, :prefix)",
    ExpressionAttributeValues: { ":pk": runPartition(prefix), ":prefix": prefix },
    ProjectionExpression: "sk",
    ConsistentRead: true,
  };
  const [id, ...others] = prefix ? (await queryAll<{ sk: string }>(stage, query, 4)).map(({ sk }) => sk) : [];
  if (!id) throw new NotFoundError(`There is no run ${prefix}.`);
  if (others.length > 0)
    throw new InputError(`${prefix} could mean several runs, such as ${[id, ...others].join(", ")}.`);
  return id;
}

/** A run is listed as live before it is stored or resumed, and until its last effects are done, so the tick misses none. */
export async function markLive(stage: Stage, runId: string, generation: number): Promise<void> {
  await putRow(stage, rowAt(stage, "live", runId), { generation, listedAt: Date.now() });
}

export async function unmarkLive(stage: Stage, runId: string, generation: number): Promise<void> {
  const remove = new DeleteCommand({
    ...rowAt(stage, "live", runId),
    ConditionExpression: "generation <= :generation",
    ExpressionAttributeValues: { ":generation": generation },
  });
  await table(stage).send(remove).catch(unless(failedCondition));
}

export async function liveRuns(stage: Stage): Promise<{ runId: string; generation: number; listedAt: number }[]> {
  const rows = await partition<{ sk: string; generation: number; listedAt: number }>(stage, "live");
  return rows.map(({ sk, generation, listedAt }) => ({ runId: sk, generation, listedAt }));
}
