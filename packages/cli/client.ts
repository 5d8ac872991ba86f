import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import pRetry from "p-retry";
import type { z } from "zod";
import type { Route } from "#core/api/route";
import { ClusterError, ConflictError, InputError, NotFoundError } from "#core/errors";
import { deployedApi, type Message, send, unreachable } from "./connection.ts";
import { UnreachableError } from "./failure.ts";

const errorsByStatus: Record<number, typeof InputError> = {
  400: InputError,
  404: NotFoundError,
  409: ConflictError,
  413: InputError,
  424: ClusterError,
};

/** The stack answered, but not with a result. */
class RefusalError extends UnreachableError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(`The stack answered ${status}: ${message}`);
    this.status = status;
  }
}

function causeIn(body: string): string {
  try {
    return JSON.parse(body).message ?? body;
  } catch {
    return body.slice(0, 200);
  }
}

function encode({ method, path }: Route, request: Record<string, unknown>) {
  const rest = { ...request };
  const filled = path.replace(/\{(\w+)\}/g, (_, name) => {
    delete rest[name];
    if (/^\.{0,2}$/.test(String(request[name]))) throw new InputError(`"${request[name]}" is not a valid ${name}.`);
    return encodeURIComponent(String(request[name]));
  });
  const base = deployedApi() ?? new URL("http://muster.localhost");
  const url = new URL(base.pathname.replace(/\/$/, "") + filled, base);
  if (method === "POST") return { url, body: JSON.stringify(rest) };
  const given = Object.entries(rest).filter(([, value]) => value !== undefined);
  url.search = given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join("&");
  return { url };
}

/** API Gateway passes bytes on unharmed only under a binary type. */
function messageFor({ method }: Route, body?: string, idempotencyKey?: string): Message {
  const headers = { "accept-encoding": "gzip", ...(idempotencyKey && { "idempotency-key": idempotencyKey }) };
  if (!body || body.length < 2 ** 20)
    return { method, headers: { ...headers, "content-type": "application/json" }, body };
  const packed = { "content-type": "application/octet-stream", "content-encoding": "gzip" };
  return { method, headers: { ...headers, ...packed }, body: gzipSync(body) };
}

async function exchange(route: Route, request: Record<string, unknown>, idempotencyKey?: string) {
  const { url, body } = encode(route, request);
  const message = messageFor(route, body, idempotencyKey);
  const response = await send(url, deployedApi() ? await (await import("./signing.ts")).sign(url, message) : message);
  const status = response.statusCode ?? 0;
  const bytes = await buffer(response).catch((cause) => Promise.reject(unreachable(url, cause)));
  const reply = (response.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes).toString();
  if (status >= 400 && errorsByStatus[status]) throw new errorsByStatus[status](causeIn(reply));
  if (status >= 300 || !response.headers["content-type"]?.includes("json")) {
    throw new RefusalError(status, causeIn(reply));
  }
  return JSON.parse(reply);
}

/** Whether trying again might help: the connection broke, or the stack was busy or between two lives. */
export function isTransient(error: unknown): boolean {
  if (error instanceof RefusalError) return [429, 500, 502, 503, 504].includes(error.status);
  return error instanceof UnreachableError && error.cause instanceof Error && "code" in error.cause;
}

function neverArrived(error: unknown): boolean {
  if (error instanceof RefusalError) return error.status === 429;
  return error instanceof Error && Object(error.cause).syscall === "connect";
}

/**
 * Calls a route of the local or the deployed stack. A request that may have arrived is sent again only if that is
 * harmless: it is a GET, or has an idempotency key.
 */
export function call<Definition extends Route>(
  route: Definition,
  request: z.input<Definition["request"]>,
  { idempotencyKey }: { idempotencyKey?: string } = {},
): Promise<z.output<Definition["response"]>> {
  const repeatable = route.method === "GET" || idempotencyKey !== undefined;
  return pRetry(() => exchange(route, request, idempotencyKey), {
    retries: 4,
    minTimeout: 100,
    shouldRetry: ({ error }) => (repeatable ? isTransient(error) : neverArrived(error)),
  });
}
