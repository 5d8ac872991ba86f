import { randomBytes } from "node:crypto";
import { CancelCommandCommand, GetCommandInvocationCommand, SendCommandCommand, SSMClient } from "@aws-sdk/client-ssm";
import { z } from "zod";
import { at } from "#core/plan";
import { decodeReply, encodePart, findReplies, mainFunction, type Part } from "#schedulers/parts";
import type { Reply } from "#schedulers/scheduler";
import { unless } from "./errors.ts";
import { getObject, putObject, scratchPrefix, signedGet, signedPut } from "./objects.ts";
import type { Stage } from "./stage.ts";

export const CommandRef = z.object({ instance: z.string(), commandId: z.string() });
export type CommandRef = z.infer<typeof CommandRef>;

export interface Command {
  /** All on one instance. They run side by side, and the first to end tells the others to. */
  parts: Part[];
  /** What the monitor is to do when it ends. At most 100 characters. */
  comment: string;
  timeoutSeconds: number;
}

/** SSM takes 64 KB, which base64 and each part's own library use up, and gives back 24,000 characters. */
const inlineScriptBytes = 30_000;
const inlinePartsBytes = 58_000;
const inlineReplyCharacters = 22_000;
/** How long a command may wait for one of its agent's workers. */
export const deliverySeconds = 600;

/** With its signed URLs a part takes 7 KB at least, so a head with many users at once has to fetch the list. */
async function withinLimit(stage: Stage, parts: string): Promise<string> {
  if (parts.length <= inlinePartsBytes) return parts;
  const key = `${scratchPrefix}${randomBytes(12).toString("hex")}.parts`;
  await putObject(stage, key, parts);
  return `:${Buffer.from(await signedGet(stage, key)).toString("base64")}`;
}

/** SSM has no idempotency token, so one call may become two commands: every script must be safe to repeat. */
export async function sendCommand(stage: Stage, { parts, comment, timeoutSeconds }: Command): Promise<CommandRef> {
  const { instance } = at(parts, 0).site;
  const encode = async (part: Part) => {
    const label = `${part.tag ?? "part"}-${randomBytes(12).toString("hex")}`;
    const url = await signedPut(stage, `${scratchPrefix}${label}.reply`, deliverySeconds + timeoutSeconds);
    const reply = { label, url, limit: Math.floor(inlineReplyCharacters / parts.length) - 100 };
    const main = mainFunction(part);
    if (Buffer.byteLength(main) <= inlineScriptBytes / parts.length ** 2)
      return encodePart(part.site.user, main, reply);
    await putObject(stage, `${scratchPrefix}${label}.sh`, main);
    return encodePart(part.site.user, new URL(await signedGet(stage, `${scratchPrefix}${label}.sh`)), reply);
  };
  const send = new SendCommandCommand({
    DocumentName: stage.settings.document,
    InstanceIds: [instance],
    Comment: comment,
    TimeoutSeconds: deliverySeconds,
    Parameters: {
      parts: [await withinLimit(stage, (await Promise.all(parts.map(encode))).join(" "))],
      executionTimeout: [String(timeoutSeconds)],
    },
  });
  const { Command } = await stage.client(SSMClient).send(send);
  return { instance, commandId: at(Command ?? {}, "CommandId") };
}

export interface Outcome {
  comment: string;
  /** Why the command as a whole gave no reply. It may still have run. */
  failure?: string;
  replies: (Reply & { tag: string })[];
}

/** SSM is eventually consistent, so a step that was told of a command's end may not see it at first. */
export class NotYet extends Error {
  override name = "NotYet";
}

const finalStatuses = ["Success", "Failed", "TimedOut", "Cancelled"];

function invocationOf(stage: Stage, { instance, commandId }: CommandRef) {
  const get = new GetCommandInvocationCommand({ InstanceId: instance, CommandId: commandId });
  return stage.client(SSMClient).send(get).catch(unless("InvocationDoesNotExist", "InvalidInstanceId"));
}

/** `unknown`: it was only just sent, or a local stack forgot it when it was killed. */
export async function findCommand(stage: Stage, command: CommandRef): Promise<"unknown" | "open" | "ended"> {
  const status = (await invocationOf(stage, command))?.Status;
  if (!status) return "unknown";
  return finalStatuses.includes(status) ? "ended" : "open";
}

/** Gives nothing until the command has ended. */
export async function readCommand(stage: Stage, command: CommandRef): Promise<Outcome | undefined> {
  const invocation = await invocationOf(stage, command);
  const {
    Status = "",
    StatusDetails = Status,
    Comment = "",
    StandardOutputContent = "",
    StandardErrorContent = "",
  } = invocation ?? {};
  if (!finalStatuses.includes(Status)) return undefined;

  const replies = await Promise.all(
    findReplies(StandardOutputContent).map(async ({ label, body }) => ({
      tag: label.replace(/-.*/, ""),
      ...decodeReply(body === "@" ? (await getObject(stage, `${scratchPrefix}${label}.reply`)).toString() : body),
    })),
  );
  const failure =
    `The command to ${command.instance} gave no reply (${StatusDetails}). ${StandardErrorContent.slice(-500)}`.trim();
  return { comment: Comment, replies, failure: replies.length === 0 ? failure : undefined };
}

export async function cancelCommand(stage: Stage, commandId: string): Promise<void> {
  const cancel = new CancelCommandCommand({ CommandId: commandId });
  await stage.client(SSMClient).send(cancel).catch(unless("InvalidCommandId", "InvalidInstanceId"));
}
