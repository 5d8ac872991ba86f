import { text } from "node:stream/consumers";
import type { Bucket } from "#local/s3/bucket";
import { moveFiles, uploads } from "./files.ts";
import type { Head } from "./head.ts";
import type { Process } from "./machine.ts";
import { obey } from "./order.ts";
import { callsOf, clusterScripts, encode, list, variable, words } from "./shell.ts";
import { watch } from "./watch.ts";

/** Where the real `locate` would put them. */
function located(script: string) {
  const [, base, folder] = /^workdir=(.*)\nledger=\$workdir(.*)$/m.exec(script);
  const workdir = words(base.replace(/"\$\{HOME[^}]*\}"/, "/home"))[0];
  return { workdir, ledger: workdir + words(folder)[0] };
}

/** fleet/configure.sh */
async function configure(process: Process, head: Head, script: string) {
  const version = Number(variable(script, "version"));
  const rows = variable(script, "table")
    .split("\n")
    .map((row) => row.split(" "));
  if (version > head.table.version) head.table = { version, rows };
  head.disk.changed();
  const awaited = variable(script, "awaited").split(" ");
  const ready = () => awaited.filter((id) => head.joined.has(id));
  await process.until(() => ready().length === awaited.length, Number(variable(script, "patience")) * 1000);
  return ["/muster/runs", ...ready().map((id) => `${id} ready`), "", ""].join("\n");
}

/** Does what a script for the cluster would, and gives its output, or nothing if it fails. */
async function runScript(process: Process, head: Head, script: string, mustReport: () => boolean) {
  const calls = (name: string) => new RegExp(`^${name}( |$)`, "m").test(script);
  if (calls("watch_ledgers")) return watch(process, head, script, mustReport);
  if (calls("announce_order")) return (await obey(process, head, script)) ? "" : undefined;
  await process.sleep(100);
  if (calls("open_folder")) {
    const { workdir, ledger } = located(script);
    head.open(ledger);
    return `4 16000 0 head\n${encode(workdir)}\n=\n${encode("MaxArraySize = 1001")}\n`;
  }
  if (calls("close_folder")) head.open(located(script).ledger).closed = true;
  return moveFiles(head, script);
}

async function runMain(process: Process, head: Head, main: string, mustReport: () => boolean) {
  if (variable(main, "patience")) return `${await configure(process, head, main)}\x1e0\x1e`;
  let output = "";
  for (const script of clusterScripts(main)) {
    const printed = await runScript(process, head, script, mustReport);
    if (printed === undefined) return `${output}\x1e1\x1eIt failed.`;
    output += printed;
  }
  return `${uploads(head, main)}${output}\x1e0\x1e`;
}

const keyOf = (url: string) => decodeURIComponent(new URL(url).pathname.split("/").slice(2).join("/"));

export interface Instance {
  /** Runs the agent. */
  head: Head;
  /** The head behind an SSH destination. */
  hop(destination: string): Head;
  bucket: Bucket;
}

/** node/part.sh and node/ssh.sh */
async function runPart(agent: Process, { head, hop, bucket }: Instance, part: string, mustReport: () => boolean) {
  const code = Buffer.from(part.split(":")[1], "base64").toString();
  const download = /^_main=\$\(download (.*?)\) /m.exec(code)?.[1];
  const main = download ? await text(bucket.read(keyOf(words(download)[0]))) : code.slice(code.indexOf("\nmain() {"));
  const destination = list(main.slice(main.indexOf("main() {")), "hop").at(-1);
  const target = destination ? hop(destination) : head;
  if (main.includes("on_cluster true")) await agent.until(() => target.machine.up || mustReport(), 3_600_000);

  let reply = "\x1e255\x1essh: the connection was lost";
  const remote = target.machine.spawn(async (process) => {
    reply = await runMain(process, target, main, mustReport);
  }, agent);
  await remote.ended.promise;
  await agent.sleep(1);
  const [label, limit, url] = callsOf(code, "reply").at(-1);
  const body = Buffer.from(reply).toString("base64");
  if (body.length > Number(limit)) await bucket.write(keyOf(url), [Buffer.from(body)]);
  return `\nmuster-reply ${label} ${body.length > Number(limit) ? "@" : body} .\n`;
}

/** node/document.sh: the first part to end tells the others to. */
export async function runCommand(agent: Process, instance: Instance, script: string, hungUp: () => boolean, wake) {
  let anyEnded = false;
  const replies = /^parts='(.*)'$/m
    .exec(script)[1]
    .split(" ")
    .map(async (part) => {
      const reply = await runPart(agent, instance, part, () => anyEnded || hungUp());
      anyEnded = true;
      wake();
      return reply;
    });
  return (await Promise.all(replies)).join("");
}
