import { randomUUID } from "node:crypto";
import { PutCommand, UpdateCommand } from "@aws-sdk/lib-dynamodb";
import type { Part } from "#schedulers/parts";
import type { Reply } from "#schedulers/scheduler";
import { type CommandRef, deliverySeconds, findCommand, NotYet, readCommand, sendCommand } from "./commands.ts";
import { unless } from "./errors.ts";
import { resolveToken } from "./machines.ts";
import type { Stage } from "./stage.ts";
import { deleteRow, failedCondition, getRow, partition, rowAt, table } from "./table.ts";

/** A call is a command that an execution waits for. Its row keeps the task token, which SSM's history must not. */
interface Row {
  sk: string;
  token: string;
  expiresAt: number;
  command?: CommandRef;
}

/** The command was not delivered, timed out or was cut off. It may have run. */
class NoReply extends Error {
  override name = "NoReply";
}

const rowOf = (stage: Stage, id: string) => rowAt(stage, "calls", id);

/** Sends a command, and has the token resolved with `{ command }` once it has ended. */
export async function call(stage: Stage, token: string, part: Part, timeoutSeconds: number): Promise<void> {
  const id = randomUUID();

  const expiresAt = Date.now() + (deliverySeconds + timeoutSeconds) * 1000;
  const { TableName, Key } = rowOf(stage, id);
  // A try that the SDK gave up on may land late, and must not wipe out the command.
  const put = new PutCommand({
    TableName,
    Item: { ...Key, token, expiresAt },
    ConditionExpression: "attribute_not_exists(pk)",
  });
  await table(stage).send(put).catch(unless(failedCondition));
  const command = await sendCommand(stage, { parts: [part], comment: `call ${id}`, timeoutSeconds });
  const update = new UpdateCommand({
    ...rowOf(stage, id),
    UpdateExpression: "SET command = :command",
    ConditionExpression: "attribute_exists(pk)",
    ExpressionAttributeValues: { ":command": command },
  });
  await table(stage).send(update).catch(unless(failedCondition));
}

/** What a call's script printed and its exit code. Throws where there is no reply, so that the call is made again. */
export async function readCall(stage: Stage, command: CommandRef): Promise<Reply> {
  const outcome = await readCommand(stage, command);
  if (!outcome) throw new NotYet();
  const [reply] = outcome.replies;
  if (!reply) throw new NoReply(outcome.failure);
  return reply;
}

export async function answerCall(stage: Stage, id: string, command: CommandRef): Promise<void> {
  const row = await getRow<Row>(stage, rowOf(stage, id));
  if (!row) return;
  await resolveToken(stage, row.token, { command });
  await deleteRow(stage, rowOf(stage, id));
}

/** Answers the calls whose event was lost, and forgets those that their execution has given up on. */
export async function settleCalls(stage: Stage): Promise<void> {
  for (const { sk, command, expiresAt } of await partition<Row>(stage, "calls")) {
    if (command && (await findCommand(stage, command)) === "ended") await answerCall(stage, sk, command);
    else if (Date.now() > expiresAt) await deleteRow(stage, rowOf(stage, sk));
  }
}
