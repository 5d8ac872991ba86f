import { createHash } from "node:crypto";
import { posix } from "node:path";
import { GetObjectCommand } from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import { z } from "zod";
import { at } from "#core/plan";
import { type CkanPlace, type Item, urlOf } from "#core/results/delivery";
import { overflow, shown } from "#core/results/items";
import type { Reply } from "#schedulers/scheduler";
import { scratchPrefix } from "../objects.ts";
import { readSecret } from "../secrets.ts";
import { bucketsOf, parseS3 } from "./buckets.ts";
import { Ckan, Resource, TooLarge, type Upload } from "./ckan-api.ts";
import { checkParcel, savedFileOf, sendToParcel } from "./own-bucket.ts";
import { readSaved } from "./parcels.ts";
import { forItem } from "./refusals.ts";
import type { Round } from "./rounds.ts";

const Dataset = z.object({ id: z.string(), resources: z.array(Resource) });

/** Creating always appends, so a resource of this name is looked up first, and patched if there is one. */
async function putResource({ stage, run }: Round, place: CkanPlace, { file }: Item, content: Upload | string) {
  const site = new Ckan(stage, place, await readSecret(stage, run.environment, place.token.secret));
  const dataset = Dataset.parse(await site.action("package_show", { id: place.dataset }));
  const old = dataset.resources.find(({ name }) => name === place.name);
  const fields = {
    ...(old ? { id: old.id } : { package_id: place.dataset }),
    name: place.name,
    hash: `sha256:${file.sha256}`,
    ...(place.description !== undefined && { description: place.description }),
    ...(typeof content === "string" && { url: content, url_type: "", size: String(file.size) }),
  };
  const upload = typeof content === "string" ? undefined : content;
  const resource = Resource.parse(await site.action(old ? "resource_patch" : "resource_create", fields, upload));
  if (upload) await verify(site, resource, file);
  return resource;
}

async function verify(site: Ckan, { size, url }: z.infer<typeof Resource>, file: Item["file"]): Promise<void> {
  if (size && Number(size) !== file.size) throw new Error(`CKAN has ${size} of its ${file.size} bytes.`);
  const bytes = await site.read(url ?? "");
  if (!bytes) return;
  const hash = createHash("sha256");
  for await (const chunk of bytes) hash.update(chunk);
  if (hash.digest("hex") !== file.sha256) throw new Error("what CKAN serves does not match its checksum.");
}

/** The files go by way of the stack's bucket, so that no cluster sees a token. */
export const sendToCkan = (round: Round) => sendToParcel(round, scratchPrefix);

export async function settleCkan(round: Round, reply: Reply): Promise<void> {
  await checkParcel(round, reply);
  for (const item of round.items) {
    const { target, file, failure } = item;
    if (failure || target.kind !== "ckan") continue;
    await forItem(item, async () => {
      const upload = {
        name: posix.basename(file.path),
        size: file.size,
        bytes: readSaved(round.stage, savedFileOf(item)),
      };
      try {
        item.arrived = (await putResource(round, target.ckan, item, upload)).url || shown(target.ckan.url);
      } catch (error) {
        if (!(error instanceof TooLarge)) throw error;
        overflow(item);
      }
    });
  }
}

/** Gives CKAN a link to each file that has reached its overflow. */
export async function linkInCkan(round: Round): Promise<void> {
  const clientOf = bucketsOf(round.stage, round.run.environment);
  const webAddress = async (url: string) => {
    const object = parseS3(url);
    return shown(object.Bucket ? await getSignedUrl(await clientOf(object.Bucket), new GetObjectCommand(object)) : url);
  };
  for (const item of round.items.filter(({ link, arrived }) => link && arrived !== undefined)) {
    await forItem(item, async () => {
      await putResource(round, at(item, "link"), item, await webAddress(urlOf(item)));
      item.link = undefined;
    });
  }
}
