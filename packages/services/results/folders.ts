import { posix } from "node:path";
import { type Item, passing } from "#core/results/delivery";
import { copyScript, readAnswers } from "#schedulers/results/moving";
import type { Reply } from "#schedulers/scheduler";
import { type Round, setbackOf } from "./rounds.ts";

function byFolder(items: Item[]) {
  const folders = new Map<string, { base: string; rest: string; items: Item[] }>();
  for (const item of items) {
    const key = JSON.stringify(item.target);
    if (item.target.kind !== "folder" || folders.get(key)?.items.push(item)) continue;
    folders.set(key, { ...item.target, items: [item] });
  }
  return [...folders.values()];
}

export async function sendToFolders({ run, chore, workdir, items }: Round): Promise<string> {
  const copies = byFolder(items).map(({ base, rest, items }) => ({ base, rest, files: items.map(({ file }) => file) }));
  return copyScript(workdir, `${run.id}-${run.chores[chore]?.cluster}`, copies);
}

export async function settleFolders({ items }: Round, reply: Reply): Promise<void> {
  const answers = readAnswers(reply.stdout);
  for (const [number, folder] of byFolder(items).entries()) {
    const answer = answers.get(number);
    const what = `Cannot publish to ${folder.base}${folder.rest}: `;
    for (const item of folder.items) {
      if (answer?.status === 200) item.arrived = posix.join(answer.text, item.file.path);
      else
        item.failure = answer
          ? passing(what + answer.text.replace(/^\w+: line \d+: /gm, "").slice(-500))
          : setbackOf(reply, what);
    }
  }
}
