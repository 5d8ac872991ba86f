import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { hostname } from "node:os";
import { json } from "node:stream/consumers";
import { ZodError, z } from "zod";
import { InputError } from "#core/errors";
import { wakeStack } from "../connection.ts";
import { messageOf } from "../failure.ts";
import type { JsonOption } from "../options.ts";
import { note, print, printJson } from "../output.ts";
import { findRun } from "../runs/find.ts";
import { calls } from "./calls.ts";
import { pageDocument } from "./document.ts";

interface Reply {
  status: number;
  body: string;
  type?: string;
}

const everyReply = {
  "cache-control": "no-store",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

/** Any port, since an SSH tunnel may change it. */
const loopbackHost = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

/** Other users of a login node can reach loopback too, and so can any site that is open in the browser. */
function refusal({ headers: { host = "", origin, authorization }, url = "" }: IncomingMessage, token: string) {
  if (!loopbackHost.test(host)) return { status: 403, body: "This page is served to localhost only." };
  if (origin && origin !== `http://${host}`) return { status: 403, body: "Other sites may not use this page." };
  // No cookie holds the token, since a browser would send it to every other port on this host.
  const given = Buffer.from(
    authorization?.replace("Bearer ", "") ?? new URLSearchParams(url.split("?")[1]).get("token") ?? "",
  );
  if (given.length === token.length && timingSafeEqual(given, Buffer.from(token))) return undefined;
  return { status: 401, body: "Open the whole address that muster ui printed. Its token is new at each start." };
}

async function answer(request: IncomingMessage, page: string): Promise<Reply> {
  const asked = `${request.method} ${request.url?.split("?")[0]}`;
  if (asked === "GET /") return { status: 200, body: page, type: "text/html" };
  const [, handle] = Object.entries(calls).find(([name]) => asked === `POST /api/${name}`) ?? [];
  if (!handle) return { status: 404, body: "There is no such page." };
  try {
    return { status: 200, body: JSON.stringify(await handle(await json(request))), type: "application/json" };
  } catch (error) {
    if (error instanceof ZodError) return { status: 400, body: z.prettifyError(error) };
    return { status: error instanceof InputError || error instanceof SyntaxError ? 400 : 502, body: messageOf(error) };
  }
}

/** Serves the live page until the process is stopped. */
export async function ui(run: string | undefined, options: JsonOption & { port: number }): Promise<void> {
  if (options.port > 65_535) throw new InputError(`--port must be at most 65535, not ${options.port}.`);
  wakeStack();
  const fragment = run === undefined ? "" : `#run=${(await findRun(run)).id}`;
  const [page, token] = [await pageDocument(), randomBytes(16).toString("hex")];

  const server = createServer(async (request, response) => {
    const { status, body, type = "text/plain" }: Reply = refusal(request, token) ?? (await answer(request, page));
    response.writeHead(status, { ...everyReply, "content-type": `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(options.port, "127.0.0.1"), "listening").catch((error) => {
    throw new InputError(`Cannot serve the page: ${messageOf(error)}. Leave out --port to take a free one.`);
  });

  const { port } = server.address() as AddressInfo;
  const url = `http://127.0.0.1:${port}/?token=${token}${fragment}`;
  if (options.json) printJson({ url });
  else print(url);
  note("Open that address in a browser. Ctrl-C closes the page and leaves the runs going.");
  if (process.env.SSH_CONNECTION)
    note(`On your own computer, first run: ssh -NL ${port}:127.0.0.1:${port} ${hostname()}`);
}
