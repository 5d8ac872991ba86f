import { setTimeout as sleep } from "node:timers/promises";
import { UpdateCommand } from "@aws-sdk/lib-dynamodb";
import { NotFoundError } from "#core/errors";
import { taskTotal } from "#core/plan";
import type { Run, Snapshot } from "#core/run/state";
import { Tasks } from "#core/run/tasks";
import { runSummary } from "#core/run/view";
import { unless } from "./errors.ts";
import { resolveToken } from "./machines.ts";
import { pack, unpack } from "./packing.ts";
import { dropPages, loadPages, type PageRef, storePages } from "./pages.ts";
import { loadPlan, storePlan } from "./plans.ts";
import type { Stage } from "./stage.ts";
import { failedCondition, format, getRow, rowAt, table } from "./table.ts";

/**
 * A run is one row, which names its plan and its pages of tasks. Those never change, so one conditional write of the
 * row changes the whole run or nothing, with no transaction.
 */
interface Document {
  run: Run;
  planKey: string;
  pages: PageRef[];
}

interface Row {
  format: number;
  version: number;
  document: Uint8Array;
  /** The execution's task token, and the version that it waits to see change. */
  token?: string;
  awaited?: number;
}

/** Ids that share a first character share a partition, so a prefix can be looked up. */
export const runPartition = (id: string) => `run#${id[0]}`;
const rowOf = (stage: Stage, id: string) => rowAt(stage, runPartition(id), id);

async function readRow(stage: Stage, id: string): Promise<Row> {
  const row = await getRow<Row>(stage, rowOf(stage, id));
  if (!row) throw new NotFoundError(`There is no run ${id}.`);
  if (row.format > format) throw new Error(`Run ${id} was stored by a newer Muster. Upgrade to read it.`);
  return row;
}

async function read(stage: Stage, id: string): Promise<{ document: Document; snapshot: Snapshot }> {
  for (let previous = 0; ; ) {
    const row = await readRow(stage, id);
    const document = unpack<Document>(row.document);
    const [plan, pages] = await Promise.all([loadPlan(stage, document.planKey), loadPages(stage, id, document.pages)]);
    if (pages) return { document, snapshot: { plan, run: document.run, tasks: new Tasks(taskTotal(plan), pages) } };
    if (row.version === previous) throw new Error(`Run ${id} has lost a page of its tasks.`);
    previous = row.version;
  }
}

export const loadRun = async (stage: Stage, id: string): Promise<Snapshot> => (await read(stage, id)).snapshot;

export const runVersion = async (stage: Stage, id: string) => (await readRow(stage, id)).version;

/** Gives the row as it was, or nothing if someone else changed it first. */
async function write(stage: Stage, snapshot: Snapshot, { planKey, pages }: Omit<Document, "run">) {
  const { run } = snapshot;
  const version = run.version++;
  const update = new UpdateCommand({
    ...rowOf(stage, run.id),
    UpdateExpression:
      "SET #format = :format, version = :next, document = :document, #list = :list, #position = :position, summary = :summary",
    ConditionExpression: version === 0 ? "attribute_not_exists(version)" : "version = :version",
    ExpressionAttributeNames: { "#format": "format", "#list": "list", "#position": "position" },
    ExpressionAttributeValues: {
      ...(version > 0 && { ":version": version }),
      ":format": format,
      ":next": run.version,
      ":document": pack({ run, planKey, pages }),
      ":list": "runs",
      ":position": `${new Date(run.createdAt).toISOString()} ${run.id}`,
      ":summary": JSON.stringify(runSummary(snapshot)),
    },
    ReturnValues: "ALL_OLD",
  });
  const written = await table(stage).send(update).catch(unless(failedCondition));
  return written && ((written.Attributes ?? {}) as Partial<Row>);
}

/** Does nothing if there is a run with this id. */
export async function createRun(stage: Stage, snapshot: Snapshot): Promise<boolean> {
  return (await write(stage, snapshot, { planKey: await storePlan(stage, snapshot.plan), pages: [] })) !== undefined;
}

/**
 * Lets `change` alter a run, stores the result and wakes the run's execution. Where another writer came first it is
 * called again on the newer run, which after a lost reply may already hold this very change. To give the run another
 * plan, replace `plan` and `tasks` in the snapshot, and set every task.
 */
export async function changeRun<Result>(
  stage: Stage,
  id: string,
  change: (snapshot: Snapshot) => Result,
): Promise<Result> {
  for (let tries = 0; ; tries++) {
    const { document, snapshot } = await read(stage, id);
    const { plan } = snapshot;
    const before = JSON.stringify(snapshot.run);
    const result = change(snapshot);
    if (snapshot.tasks.changed.size === 0 && JSON.stringify(snapshot.run) === before) return result;

    const planKey = snapshot.plan === plan ? document.planKey : await storePlan(stage, snapshot.plan);
    const pages = await storePages(stage, id, document.pages, snapshot.tasks);
    const old = await write(stage, snapshot, { planKey, pages });
    if (old) {
      if (old.token && old.awaited === old.version) await resolveToken(stage, old.token);
      await dropPages(stage, id, document.pages, pages);
      return result;
    }
    await dropPages(stage, id, pages, unpack<Document>((await readRow(stage, id)).document).pages);
    if (tries > 1) await sleep(Math.random() * Math.min(500, 5 * 2 ** tries));
  }
}

/** Has the token resolved as soon as the run is past this version, which it may be already. */
export async function awaitChange(stage: Stage, id: string, version: number, token: string): Promise<void> {
  const update = new UpdateCommand({
    ...rowOf(stage, id),
    UpdateExpression: "SET #token = :token, awaited = :version, awaitedAt = :now",
    // A write that its caller gave up on may land late, and must not replace the token of the retry.
    ConditionExpression:
      "version = :version AND (attribute_not_exists(awaitedAt) OR awaited < :version OR awaitedAt <= :now)",
    ExpressionAttributeNames: { "#token": "token" },
    ExpressionAttributeValues: { ":token": token, ":version": version, ":now": Date.now() },
  });
  if (!(await table(stage).send(update).catch(unless(failedCondition)))) await resolveToken(stage, token);
}

/** Makes up for a writer that died between changing a run and waking it. */
export async function wakeIfBehind(stage: Stage, id: string): Promise<void> {
  const { token, awaited, version } = await readRow(stage, id);
  if (token && awaited !== version) await resolveToken(stage, token);
}
