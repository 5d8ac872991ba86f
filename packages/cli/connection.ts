import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { Readable } from "node:stream";
import { InputError } from "#core/errors";
import { connect, StackError } from "#local/launch";
import { messageOf, UnreachableError } from "./failure.ts";

export interface Message {
  method: string;
  headers?: Record<string, string>;
  body?: string | Buffer | Readable;
}

/** API Gateway gives up after 30 s, so a longer silence is a dead connection. */
const silenceMillis = 60_000;

let localStack: ReturnType<typeof connect> | undefined;

/** The deployed stack that `--api` or `MUSTER_API` names. Without one, the stack is this machine's. */
export function deployedApi(): URL | undefined {
  const text = process.env.MUSTER_API;
  if (!text) return undefined;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const loopback = url?.protocol === "http:" && ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname);
  if (url?.protocol === "https:" || loopback) return url;
  throw new InputError(`--api (or MUSTER_API) must be an https:// URL, not "${text}".`);
}

/** Lets the local stack boot while the caller does other work. A failure shows at the first request. */
export function wakeStack(): void {
  if (deployedApi()) return;
  localStack ??= connect();
  localStack.catch(() => {});
}

async function open(url: URL, { method, headers }: Message) {
  const options = { method, headers, timeout: silenceMillis };
  if (url.protocol === "https:") return (await import("./https.ts")).secureRequest(url, options);
  if (deployedApi()) return request(url, options);
  localStack ??= connect();
  return request(url, { ...options, socketPath: (await localStack).socketPath });
}

/** One HTTP exchange with the stack. After a failure, the next one starts the local stack again if it has gone. */
export async function send(url: URL, message: Message): Promise<IncomingMessage> {
  try {
    const outgoing = await open(url, message);
    outgoing.on("timeout", () => outgoing.destroy(new Error(`no answer in ${silenceMillis / 1000} s`)));
    outgoing.on("error", () => {}); // Once the reply has begun, its reader sees the error.
    if (message.body instanceof Readable) message.body.on("error", (error) => outgoing.destroy(error)).pipe(outgoing);
    else outgoing.end(message.body);
    const [response] = await once(outgoing, "response");
    return response;
  } catch (cause) {
    localStack = undefined;
    throw cause instanceof StackError ? cause : unreachable(url, cause);
  }
}

export function unreachable(url: URL, cause: unknown): UnreachableError {
  const where = deployedApi() ? url.origin : "the local stack";
  return new UnreachableError(`Cannot reach ${where}: ${messageOf(cause)}`, { cause });
}
