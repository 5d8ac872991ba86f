import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { answer } from "./clients.ts";
import { type ApiReply, apiError, tooLarge } from "./gateway.ts";
import { diskFullMessage, isDiskFull } from "./home.ts";
import { maxPayloadBytes } from "./lambda.ts";
import { settings } from "./settings.ts";
import type { Stack } from "./stack.ts";
import type { WireReply } from "./wire.ts";

/** Answers HTTP for a stack: signed URLs of its bucket, and the API. */
export async function serve(stack: Stack, home: string, request: IncomingMessage, response: ServerResponse) {
  const failureBefore = stack.network.lastFailure;
  const isObject = request.url?.startsWith(`/${settings.bucket}/`);
  let reply = await (isObject ? serveObject : serveApi)(stack, request).catch((error) => apiError(500, `${error}`));
  const { lastFailure } = stack.network;
  if (reply.status >= 500 && lastFailure !== failureBefore && isDiskFull(lastFailure)) {
    reply = apiError(507, diskFullMessage(home));
  }
  // A refused upload is read to its end, so that its sender gets to read why.
  request.resume();
  response.writeHead(reply.status, reply.headers);
  if (reply.body instanceof Readable) await pipeline(reply.body, response).catch(() => response.destroy());
  else response.end(reply.body);
}

async function serveObject(stack: Stack, request: IncomingMessage): Promise<WireReply | ApiReply> {
  // Not through URL, which would resolve `..` in a key.
  const [path = "", search] = (request.url ?? "").split("?");
  const query = Object.fromEntries(new URLSearchParams(search));
  if (!query["X-Amz-Signature"]) return apiError(403, "The URL is not signed.");
  const headers = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, `${value}`]));
  return answer(stack.network, "signed-url", "s3", {
    method: request.method ?? "",
    path,
    query,
    headers,
    body: request,
  });
}

async function serveApi(stack: Stack, request: IncomingMessage): Promise<WireReply | ApiReply> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= maxPayloadBytes) chunks.push(chunk);
  }
  if (bytes > maxPayloadBytes) return tooLarge;
  const { method = "", url = "", headers } = request;
  return stack.request({ method, url, headers, body: Buffer.concat(chunks) });
}
