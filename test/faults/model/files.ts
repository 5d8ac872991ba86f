import { posix } from "node:path";
import type { Head } from "./head.ts";
import { callsOf, clusterScripts, encode, words } from "./shell.ts";

const workdirOf = (script: string) => /^cd -- (\/\S+)/m.exec(script)?.[1];

/** results/list.sh, for patterns without wildcards. Every file has one byte, and none has a log. */
function listFiles({ disk }: Head, script: string): string {
  const found = [...script.matchAll(/^want (\d+ .*)$/gm)]
    .map(([, rest]) => words(rest))
    .filter(([, dir, pattern]) => disk.files.has(posix.join(workdirOf(script), dir, pattern)));
  const entries = found.map(([want, dir, pattern], line) => `${want} ${line} ./${dir}/${pattern}\0`);
  return `${entries.join("")}\0${`1 1.0 644 in ${"0".repeat(64)} \n`.repeat(found.length)}`;
}

/** results/move.sh */
function receive({ disk, faults }: Head, script: string): string {
  const [, folder] = /(?:^|\| )receive (\/\S+)/m.exec(script);
  const isPublishing = script.includes("slices | receive");
  if (isPublishing && faults.strikes("destination refuses")) return `0 500 ${encode("No space left on device")}\n`;
  for (const [path] of callsOf(script, "take")) {
    const target = posix.join(words(folder)[0], path);
    if (!disk.files.has(target)) disk.files.set(target, Date.now());
  }
  return isPublishing ? `0 200 ${encode(folder)}\n` : "";
}

/** Gives the output of a script that lists, copies or checks files. Any other script does nothing. */
export function moveFiles(head: Head, script: string): string {
  if (/^list_files \d/m.test(script)) return listFiles(head, script);
  if (callsOf(script, "take").length > 0) return receive(head, script);
  const rechecked = /printf '.*?' (.*) \| xargs -0 stat -L -c 'now/.exec(script)?.[1] ?? "";
  return "now 1 1.0\n".repeat(words(rechecked).length);
}

/** results/put.sh. Only the fact of an upload is kept, and not its bytes. */
export function uploads({ disk }: Head, main: string): string {
  const puts = callsOf(main, "put");
  for (const script of puts.length > 0 ? clusterScripts(main) : []) {
    for (const [path] of callsOf(script, "slice")) disk.saved.add(posix.join(workdirOf(script), path));
  }
  return puts.map(([number]) => `${number} 200 ~\n`).join("");
}
