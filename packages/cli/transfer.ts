import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import pRetry from "p-retry";
import type { Piece } from "#core/api/outputs";
import { type Message, send, unreachable } from "./connection.ts";
import { UnreachableError } from "./failure.ts";

/** The message is made anew for each try, since a stream can be read only once. */
function transfer(url: string, message: () => Message): Promise<Readable> {
  const attempt = async () => {
    const response = await send(new URL(url), message());
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    throw new UnreachableError(`The stack's storage answered ${status}: ${(await text(response)).slice(0, 300)}`);
  };
  return pRetry(attempt, { retries: 3, minTimeout: 100 });
}

/** The bytes at a signed URL. A copy that was made for this reader is then deleted. */
export async function* readPiece({ url, range, release }: Piece): AsyncGenerator<Buffer> {
  const bytes = await transfer(url, () => ({ method: "GET", headers: range ? { range } : undefined }));
  try {
    yield* bytes;
  } catch (cause) {
    throw unreachable(new URL(url), cause);
  }
  if (release) (await send(new URL(release), { method: "DELETE" })).resume();
}

/** Sends a file to a signed URL. S3 wants the length first. */
export async function upload(url: string, path: string): Promise<void> {
  const headers = { "content-length": String((await stat(path)).size) };
  const response = await transfer(url, () => ({ method: "PUT", headers, body: createReadStream(path) }));
  response.resume();
}
