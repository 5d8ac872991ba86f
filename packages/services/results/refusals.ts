import { InputError } from "#core/errors";
import { final, type Item, passing, type Setback } from "#core/results/delivery";
import { shown } from "#core/results/items";
import { quoted } from "#core/workflow/problems";
import type { Reply } from "#schedulers/scheduler";
import { setbackOf } from "./rounds.ts";

function subjectOf({ file, target }: Item): string {
  const place = "url" in target ? target.url : "ckan" in target ? target.ckan.url : "";
  return `Cannot publish ${quoted(file.path)} to ${shown(place)}: `;
}

/** A URL that has expired and bytes that do not match their digest are put right by a new try. */
function byStatus(status: number, message: string): Setback {
  const isFinal = status >= 300 && status < 500 && ![408, 429].includes(status);
  return isFinal && !/expired|BadDigest|RequestTimeout|NoSuchUpload/i.test(message) ? final(message) : passing(message);
}

/** A server's refusal on one line: S3's code and message, or the start of the page without its markup. */
export function gistOf(body: string): string {
  const s3 = /<Code>(.*?)<\/Code>.*?<Message>(.*?)</s.exec(body);
  return (s3 ? `${s3[1]}: ${s3[2]}` : body.replace(/<[^>]*>?/g, " ")).replace(/\s+/g, " ").trim().slice(0, 300);
}

/** Why an upload failed, if it did. Without an answer it was never sent, or nobody was there. */
export function refusalOf(item: Item, answer: { status: number; text: string } | undefined, reply: Reply) {
  if (!answer || answer.status < 200) return setbackOf(reply, subjectOf(item));
  if (answer.status < 300) return undefined;
  return byStatus(answer.status, `${subjectOf(item)}it answered ${answer.status} ${gistOf(answer.text)}`.trim());
}

/** Does some work for one item. An error fails that item, and no other. */
export async function forItem<Result>(item: Item, work: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    const { name, message, code, $metadata } = Object(error);
    const text = `${subjectOf(item)}${$metadata?.httpStatusCode ? `${name}: ` : ""}${message || code}`;
    item.arrived = undefined;
    item.failure = error instanceof InputError ? final(text) : byStatus($metadata?.httpStatusCode ?? 0, text);
    return undefined;
  }
}
