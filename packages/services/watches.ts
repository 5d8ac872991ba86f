import { DeleteCommand, UpdateCommand, type UpdateCommandInput } from "@aws-sdk/lib-dynamodb";
import { at } from "#core/plan";
import { recordSilence } from "#core/run/record";
import { quietHourSeconds, type Watched } from "#schedulers/watch";
import { cancelCommand, sendCommand } from "./commands.ts";
import { unless } from "./errors.ts";
import { watchParts } from "./legs.ts";
import { changeRun, loadRun } from "./runs.ts";
import type { Stage } from "./stage.ts";
import { failedCondition, getRow, partition, rowAt, table } from "./table.ts";

/** An instance has one watch in flight, for all runs. Whoever raises `turn` sends the next one. */
export interface Watch {
  /** The instance. */
  sk: string;
  turn: number;
  turnedAt: number;
  /** Absent while it is being sent. */
  commandId?: string;
  /** `<run> <cluster>` for each cluster behind the instance. */
  members?: Set<string>;
}

export const watchTimeoutSeconds = quietHourSeconds + 600;

const rowOf = (stage: Stage, instance: string) => rowAt(stage, "watches", instance);

async function update(stage: Stage, instance: string, input: Omit<UpdateCommandInput, "TableName" | "Key">) {
  const command = new UpdateCommand({ ...rowOf(stage, instance), ...input, ReturnValues: "ALL_OLD" });
  const updated = await table(stage).send(command).catch(unless(failedCondition));
  return updated && ((updated.Attributes ?? {}) as Partial<Watch>);
}

export const listWatches = (stage: Stage) => partition<Watch>(stage, "watches");

export const readWatch = (stage: Stage, instance: string) => getRow<Watch>(stage, rowOf(stage, instance));

/** Those of a watch's clusters that are open. */
export async function loadWatched(stage: Stage, members: Iterable<string> = []): Promise<Watched[]> {
  const load = async (member: string) => {
    const [runId = "", name = ""] = member.split(" ");
    const snapshot = await loadRun(stage, runId);
    const isOpen = snapshot.run.state === "running" && snapshot.run.clusters[name]?.phase === "open";
    return isOpen ? [{ snapshot, cluster: at(snapshot.plan.clusters, name) }] : [];
  };
  return (await Promise.all([...members].map(load))).flat();
}

export async function noteSilence(stage: Stage, watched: Watched[], message: string): Promise<void> {
  for (const { snapshot, cluster } of watched) {
    await changeRun(stage, snapshot.run.id, (newest) => recordSilence(newest, cluster.name, message, Date.now()));
  }
}

async function send(stage: Stage, instance: string, turn: number, members: Iterable<string> = []): Promise<void> {
  const watched = await loadWatched(stage, members);
  if (watched.length === 0) return;
  const command = { parts: watchParts(watched), comment: `watch ${turn}`, timeoutSeconds: watchTimeoutSeconds };
  const sent = await sendCommand(stage, command).catch(unless("InvalidInstanceId"));
  if (!sent) return noteSilence(stage, watched, `The SSM agent of ${instance} is not online.`);
  const current = await update(stage, instance, {
    UpdateExpression: "SET commandId = :commandId",
    ConditionExpression: "turn = :turn",
    ExpressionAttributeValues: { ":turn": turn, ":commandId": sent.commandId },
  });
  if (!current) await cancelCommand(stage, sent.commandId);
}

/** Adds an open cluster. The watch in flight does not know of it, so a new one takes its place. */
export async function joinWatch(stage: Stage, instance: string, runId: string, cluster: string): Promise<void> {
  const member = `${runId} ${cluster}`;
  const {
    turn = 0,
    commandId,
    members = [],
  } = (await update(stage, instance, {
    UpdateExpression: "SET turnedAt = :now ADD turn :one, members :member REMOVE commandId",
    ExpressionAttributeValues: { ":now": Date.now(), ":one": 1, ":member": new Set([member]) },
  })) ?? {};
  if (commandId) await cancelCommand(stage, commandId);
  await send(stage, instance, turn + 1, new Set([...members, member]));
}

/** Follows the watch of this turn with the next, unless someone else has. `stalled`: it may still be in flight. */
export async function watchAgain(stage: Stage, instance: string, turn: number, stalled = false): Promise<void> {
  const old = await update(stage, instance, {
    UpdateExpression: "SET turnedAt = :now ADD turn :one REMOVE commandId",
    // One that died before sending has left no command, and its retry must get through.
    ConditionExpression: "attribute_exists(members) AND (turn = :turn OR attribute_not_exists(commandId))",
    ExpressionAttributeValues: { ":now": Date.now(), ":one": 1, ":turn": turn },
  });
  if (!old) return;
  if (stalled && old.commandId) await cancelCommand(stage, old.commandId);
  await send(stage, instance, (old.turn ?? 0) + 1, old.members);
}

/** The last cluster to leave ends the watch. */
export async function leaveWatch(stage: Stage, instance: string, runId: string, cluster: string): Promise<void> {
  const member = `${runId} ${cluster}`;
  const old = await update(stage, instance, {
    UpdateExpression: "DELETE members :member",
    ConditionExpression: "attribute_exists(pk)",
    ExpressionAttributeValues: { ":member": new Set([member]) },
  });
  if (!old || [...(old.members ?? [])].some((other) => other !== member)) return;
  const remove = new DeleteCommand({
    ...rowOf(stage, instance),
    ConditionExpression: "attribute_not_exists(members)",
    ReturnValues: "ALL_OLD",
  });
  const removed = await table(stage).send(remove).catch(unless(failedCondition));
  if (removed?.Attributes?.commandId) await cancelCommand(stage, removed.Attributes.commandId);
}
