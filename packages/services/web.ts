import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { pipeline } from "node:stream/promises";
import { allowedAddress } from "./guard.ts";
import { proxyFor } from "./proxy.ts";
import type { Stage } from "./stage.ts";

interface Message {
  method: string;
  headers?: Record<string, string>;
  body?: string | AsyncIterable<Uint8Array>;
  /** How long the other side may be silent. Default: 60. */
  silenceSeconds?: number;
}

const fixedAt =
  (address: string): LookupFunction =>
  (_host, { all }, found) =>
    all ? found(null, [{ address, family: isIP(address) }]) : found(null, address, isIP(address));

/** One exchange with a URL that a workflow named, if the guard lets it pass. No redirect is followed. */
export async function sendToWeb(stage: Stage, url: string, message: Message): Promise<IncomingMessage> {
  const { method, headers, body, silenceSeconds = 60 } = message;
  const address = await allowedAddress(stage.settings.allowed, url);
  const route = address ? { lookup: fixedAt(address) } : { agent: proxyFor(url) };
  const options = { method, headers, timeout: silenceSeconds * 1000, ...route };
  const outgoing = (url.startsWith("https:") ? https : http).request(url, options);
  outgoing.on("timeout", () => outgoing.destroy(new Error(`no answer in ${silenceSeconds} s`)));
  // A server may refuse a body before it has read it all. Any other failure reaches whoever awaits the response.
  outgoing.on("error", () => {});
  if (typeof body === "object") pipeline(body, outgoing).catch((error) => outgoing.destroy(error));
  else outgoing.end(body);
  const [response] = await once(outgoing, "response");
  return response;
}
