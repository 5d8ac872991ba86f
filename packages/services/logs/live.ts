import { randomUUID } from "node:crypto";
import { z } from "zod";
import { LogPiece, type LogRequest } from "#core/api/logs";
import { ConflictError } from "#core/errors";
import { at } from "#core/plan";
import type { Run } from "#core/run/state";
import { pieceScript, readPiece } from "#schedulers/log-piece";
import { deliverySeconds } from "../commands.ts";
import { readErrand, sendErrand } from "../errands.ts";
import { unless } from "../errors.ts";
import { deleteObject, getObject, scratchPrefix, signedDelete, signedGet, signedPut } from "../objects.ts";
import type { Stage } from "../stage.ts";

/** A piece lies in the instance's /tmp and then in the bucket, until it has been read. `| head` reads one, and leaves it. */
const pieceBytes = (offset: number) => (offset === 0 ? 4 : 64) * 1024 ** 2;
const timeoutSeconds = 900;

const Notes = z.object({
  copy: z.uuid(),
  facts: LogPiece.pick({ log: true, latest: true, attempt: true, ended: true }),
});

const keyOf = (copy: string) => `${scratchPrefix}${copy}.log`;

/** Has a cluster copy a piece of a file into the bucket. `facts` are from before the copy, so `ended` can be trusted. */
export async function askForPiece(
  stage: Stage,
  run: Run,
  { cluster, file, facts }: { cluster: string; file: string; facts: z.infer<typeof Notes>["facts"] },
  { offset, tail, environment }: LogRequest,
) {
  const state = at(run.clusters, cluster);
  const copy = randomUUID();
  const url = await signedPut(stage, keyOf(copy), deliverySeconds + timeoutSeconds);
  const script = pieceScript(at(state, "workdir"), file, tail ? -tail : offset, tail ?? pieceBytes(offset), url);
  return sendErrand(stage, run, { site: at(state, "site"), script, environment, timeoutSeconds }, { copy, facts });
}

/** Gives nothing until the cluster has answered. */
export async function collectPiece(stage: Stage, ticket: string, { tail }: LogRequest): Promise<LogPiece | undefined> {
  const answer = await readErrand(stage, ticket, Notes, "Cannot read the log");
  if (!answer) return undefined;
  const { size, length, next } = readPiece(answer.stdout);
  const piece = { ...answer.notes.facts, size, next };
  const key = keyOf(answer.notes.copy);
  if (length === 0) return { ...piece, text: tail ? "" : undefined };
  if (!tail) return { ...piece, url: await signedGet(stage, key), release: await signedDelete(stage, key) };
  const bytes = await getObject(stage, key).catch(unless("NoSuchKey"));
  if (!bytes) throw new ConflictError("This ticket has been used. Ask again without it.");
  await deleteObject(stage, key);
  return { ...piece, text: bytes.toString() };
}
