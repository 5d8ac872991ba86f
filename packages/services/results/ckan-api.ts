import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { InputError } from "#core/errors";
import type { CkanPlace } from "#core/results/delivery";
import type { Stage } from "../stage.ts";
import { sendToWeb } from "../web.ts";
import { gistOf } from "./refusals.ts";

export const Resource = z.object({
  id: z.string(),
  name: z.string().nullish(),
  description: z.string().nullish(),
  url: z.string().nullish(),
  hash: z.string().nullish(),
  size: z.union([z.number(), z.string()]).nullish(),
});

const Answer = z.object({ success: z.boolean(), result: z.unknown().optional(), error: z.unknown().optional() });

export class TooLarge extends InputError {}

export interface Upload {
  name: string;
  size: number;
  bytes: AsyncIterable<Uint8Array>;
}

/** FormData would hold the whole file in memory, and CKAN's web server wants the length first. */
function formOf(fields: Record<string, string>, upload: Upload) {
  const boundary = randomUUID();
  const start = (name: string) => `--${boundary}\r\nContent-Disposition: form-data; name="${name}"`;
  const filename = upload.name.replace(/["\\\r\n]/g, encodeURIComponent);
  const texts = Object.entries(fields).map(([name, value]) => `${start(name)}\r\n\r\n${value}\r\n`);
  const file = `${start("upload")}; filename="${filename}"\r\nContent-Type: application/octet-stream\r\n\r\n`;
  const [head, tail] = [Buffer.from(texts.join("") + file), Buffer.from(`\r\n--${boundary}--\r\n`)];
  async function* body() {
    yield head;
    yield* upload.bytes;
    yield tail;
  }
  return {
    type: `multipart/form-data; boundary=${boundary}`,
    size: head.length + upload.size + tail.length,
    body: body(),
  };
}

function jsonOf(fields: Record<string, string>) {
  const body = JSON.stringify(fields);
  return { type: "application/json", size: Buffer.byteLength(body), body };
}

function answerIn(body: string) {
  try {
    return Answer.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

/** One CKAN site, as one token's holder. */
export class Ckan {
  readonly #stage: Stage;
  readonly #site: CkanPlace;
  readonly #token: string;

  constructor(stage: Stage, site: CkanPlace, token: string) {
    this.#stage = stage;
    this.#site = site;
    this.#token = token.trim();
  }

  #send(url: string, message: Parameters<typeof sendToWeb>[2]) {
    const headers = { ...message.headers, [this.#site.header ?? "Authorization"]: this.#token };
    return sendToWeb(this.#stage, url, { ...message, headers });
  }

  /** CKAN reports a failure by its status, by `success`, or by both. */
  async action(name: string, fields: Record<string, string>, upload?: Upload): Promise<unknown> {
    const { type, size, body } = upload ? formOf(fields, upload) : jsonOf(fields);
    const headers = { "content-type": type, "content-length": String(size) };
    const url = `${this.#site.url.replace(/\/+$/, "")}/api/action/${name}`;
    const response = await this.#send(url, { method: "POST", headers, body });
    const [status = 0, reply] = [response.statusCode, await text(response)];
    const answer = answerIn(reply);
    if (status < 300 && answer?.success) return answer.result;
    const said = answer ? JSON.stringify(answer.error ?? "") : reply;
    const message = `${name} answered ${status} ${gistOf(said.replaceAll(this.#token, "***"))}`.trim();
    if (upload && (status === 413 || /too large/i.test(said))) throw new TooLarge(message);
    throw new (status >= 500 || status === 429 ? Error : InputError)(message);
  }

  /** A resource's bytes, where this site serves them itself. The token goes nowhere else. */
  async read(url: string): Promise<AsyncIterable<Uint8Array> | undefined> {
    if (!URL.canParse(url) || new URL(url).origin !== new URL(this.#site.url).origin) return undefined;
    const response = await this.#send(url, { method: "GET" });
    if (response.statusCode === 200) return response;
    response.resume();
    return undefined;
  }
}
