import { at } from "#core/plan";
import { type Item, isLog, passing, type SavedFile } from "#core/results/delivery";
import { quoted } from "#core/workflow/problems";
import { readRecheck, recheckScript } from "#schedulers/results/listing";
import { readAnswers } from "#schedulers/results/moving";
import type { Reply } from "#schedulers/scheduler";
import { sh } from "#schedulers/shell-text";
import { deleteObject } from "../objects.ts";
import { newParcel, objectsOf, packScript, unpackScript } from "./parcels.ts";
import { type Round, setbackOf } from "./rounds.ts";
import { savedPrefix } from "./saved.ts";

const filesOf = (items: Item[]) => items.map(({ file }) => file);

export const savedFileOf = ({ file }: Item): SavedFile => ({ parcel: "", offset: 0, ...file });

/** Has the round's files packed into one new parcel under this prefix. */
export async function sendToParcel({ stage, workdir, items }: Round, prefix: string): Promise<string> {
  const parcel = newParcel(prefix);
  let offset = 0;
  for (const { file } of items) {
    Object.assign(file, { parcel, offset });
    offset += file.size;
  }
  const paths = items.map(({ file }) => file.path);
  return `${await packScript(stage, workdir, parcel, filesOf(items))}\n${recheckScript(workdir, paths)}`;
}

export async function dropParcel({ stage, items }: Round): Promise<void> {
  for (const { key } of objectsOf(savedFileOf(at(items, 0)).parcel, filesOf(items))) await deleteObject(stage, key);
}

/**
 * Fails the items that are not whole in their parcel. A file that has shrunk since it was listed has shifted all
 * that follow it. The last save before nodes go keeps a file that is still being written, without a checksum.
 */
export async function checkParcel(round: Round, reply: Reply): Promise<void> {
  const { run, chore, items } = round;
  const now = readRecheck(reply.stdout);
  const refusal = [...readAnswers(reply.stdout).values()].find(({ status }) => status !== 200);
  const changed = ({ file }: Item) => passing(`${quoted(file.path)} changed while it was being copied.`);
  const shrunk = items.find(({ file }, position) => (now[position]?.size ?? 0) < file.size);
  let failure = reply.exitCode === 0 ? shrunk && changed(shrunk) : setbackOf(reply);
  if (refusal) failure = passing(`The stack's bucket answered ${refusal.status}: ${refusal.text || reply.stderr}`);
  if (failure) await dropParcel(round);
  for (const [position, item] of items.entries()) {
    const { file } = item;
    const isSame = !file.stamp || (now[position]?.stamp === file.stamp && now[position].size === file.size);
    if (failure || isSame || isLog(file.path)) item.failure = failure;
    else if (at(run.chores, chore).action === "save") file.sha256 = undefined;
    else item.failure = changed(item);
  }
}

export const sendToSaved = (round: Round) => sendToParcel(round, `${savedPrefix(round.run.id)}bytes/`);

export async function settleSaved(round: Round, reply: Reply): Promise<void> {
  await checkParcel(round, reply);
  for (const item of round.items) if (!item.failure) item.arrived = "";
}

export function sendToCluster({ stage, workdir, items }: Round): Promise<string> {
  return unpackScript(stage, sh`${workdir}`, items.map(savedFileOf));
}

export async function settleCluster({ items }: Round, reply: Reply): Promise<void> {
  const outcome = reply.exitCode === 0 ? { arrived: "" } : { failure: setbackOf(reply) };
  for (const item of items) Object.assign(item, outcome);
}
