import { at } from "#core/plan";
import { type Item, partBytes, passing, urlOf } from "#core/results/delivery";
import { shown } from "#core/results/items";
import { quoted } from "#core/workflow/problems";
import { contentMd5, type Put, putScript, readAnswers, streamScript } from "#schedulers/results/moving";
import type { Reply } from "#schedulers/scheduler";
import { allowedAddress } from "../guard.ts";
import { forItem, refusalOf } from "./refusals.ts";
import type { Round } from "./rounds.ts";

const isSmall = ({ file }: Item) => file.size <= partBytes;

/** A server may check either digest. A signed URL may refuse a Content-MD5 that it was not signed with. */
function putOf(item: Item, address?: string): Put {
  const { file } = item;
  const url = new URL(urlOf(item));
  const md5 = isSmall(item) ? file.md5s?.[0] : undefined;
  const headers = {
    "Repr-Digest": `sha-256=:${Buffer.from(at(file, "sha256"), "hex").toString("base64")}:`,
    ...(md5 && !url.search && { "Content-MD5": contentMd5(md5) }),
  };
  return { url: url.href, size: file.size, md5, headers, address: address?.includes(":") ? `[${address}]` : address };
}

export async function sendToUrls({ stage, workdir, items }: Round): Promise<string> {
  const addresses = new Map<string, Promise<string | undefined>>();
  const sent: { item: Item; put: Put }[] = [];
  for (const item of [...items.filter(isSmall), ...items.filter((item) => !isSmall(item))]) {
    await forItem(item, async () => {
      const site = /^\w+:\/\/[^/?#]*/.exec(urlOf(item))?.[0] ?? "";
      if (!addresses.has(site)) addresses.set(site, allowedAddress(stage.settings.allowed, site));
      const address = await addresses.get(site);
      item.puts = [sent.push({ item, put: putOf(item, address) }) - 1];
    });
  }
  const small = sent.filter(({ item }) => isSmall(item));
  const streams = sent.flatMap(({ item, put }, number) =>
    isSmall(item) ? [] : streamScript(workdir, item.file, put, number),
  );
  const [files, puts] = [small.map(({ item }) => item.file), small.map(({ put }) => put)];
  return [putScript(workdir, files, puts), ...streams].join("\n");
}

export async function settleUrls({ items }: Round, reply: Reply): Promise<void> {
  const answers = readAnswers(reply.stdout);
  for (const item of items) {
    const answer = answers.get(at(at(item, "puts"), 0));
    item.failure = refusalOf(item, answer, reply);
    if (!isSmall(item) && answer?.text !== item.file.sha256) {
      item.failure ??= passing(`What was sent of ${quoted(item.file.path)} does not match its checksum.`);
    }
    if (!item.failure) item.arrived = shown(urlOf(item));
  }
}
