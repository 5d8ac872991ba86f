import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { getOutputs, mostSlices, type Piece, postOutputs } from "#core/api/outputs";
import { redeem } from "#core/api/tickets";
import { ConflictError } from "#core/errors";
import { type FoundFile, partBytes, totalBytes } from "#core/results/delivery";
import { call } from "../client.ts";
import { readPiece } from "../transfer.ts";

/** One cluster of one run. */
export interface Origin {
  id: string;
  cluster: string;
  environment?: string;
}

/** A stretch of a file, and the draft that it is appended to. */
export interface Stretch {
  path: string;
  start: number;
  size: number;
  draft: string;
}

/** So much of a cluster's files lies in the stack's bucket at a time. */
const turnBytes = 8 * partBytes;

export async function listOutputs(origin: Origin, job?: string): Promise<{ files: FoundFile[]; problem?: string }> {
  const ask = (ticket?: string) => call(getOutputs, { ...origin, job, ticket });
  const { list, problem } = await redeem<{ list: Piece; problem?: string }>(ask);
  return { files: (await json(readPiece(list))) as FoundFile[], problem };
}

/** Cuts stretches into turns that are small enough to ask for. */
export function* inTurns<Whole extends Stretch>(stretches: Whole[]): Generator<Whole[]> {
  let [turn, room]: [Whole[], number] = [[], turnBytes];
  for (const whole of stretches) {
    let done = 0;
    do {
      const size = Math.min(room, whole.size - done);
      turn.push({ ...whole, start: whole.start + done, size });
      [done, room] = [done + size, room - size];
      if (room > 0 && turn.length < mostSlices) continue;
      yield turn;
      [turn, room] = [[], turnBytes];
    } while (done < whole.size);
  }
  if (turn.length > 0) yield turn;
}

/** Appends each stretch to its draft. */
export async function pull(origin: Origin, turn: Stretch[], onBytes: (count: number) => void): Promise<void> {
  if (totalBytes(turn) === 0) return;
  const [slices, idempotencyKey] = [turn.map(({ path, start, size }) => ({ path, start, size })), randomUUID()];
  const { pieces } = await redeem<{ pieces: Piece[] }>((ticket) =>
    call(postOutputs, { ...origin, ...(ticket ? { ticket } : { slices }) }, { idempotencyKey }),
  );
  const open = turn.flatMap(({ draft, size }) => (size > 0 ? { draft, left: size } : [])).reverse();
  for (const piece of pieces) {
    for await (let chunk of readPiece(piece)) {
      onBytes(chunk.length);
      for (let next = open.at(-1); next && chunk.length > 0; next = open.at(-1)) {
        const own = chunk.subarray(0, next.left);
        appendFileSync(next.draft, own, { mode: 0o600 });
        chunk = chunk.subarray(own.length);
        next.left -= own.length;
        if (next.left === 0) open.pop();
      }
    }
  }
  if (open.length > 0) throw new ConflictError(`A file on ${origin.cluster} has shrunk meanwhile. Fetch again.`);
}
