import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { claimHome } from "./claim.ts";
import type { Greeting } from "./control.ts";
import { asStackError, buildOf, makeHome } from "./home.ts";

/** The build names the daemon's bundle, and leaves its compiled code beside it for the Node that built it. */
declare const daemonFile: string;

function loadDaemon(): typeof import("./daemon.ts") {
  const filename = fileURLToPath(new URL(daemonFile, import.meta.url));
  const compiled = `${filename}.${process.version}-${process.arch}`;
  const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;
  return new Script(readFileSync(filename, "utf8"), { filename, cachedData }).runInThisContext()(
    createRequire(filename),
  );
}

/** The claim comes before the bulk of the code, so that a daemon that loses the race costs little. */
async function start(): Promise<Greeting> {
  makeHome();
  const level = await claimHome();
  if (!level) return { outcome: "taken" };
  await loadDaemon().runDaemon(level, buildOf(process.argv[1] ?? ""));
  return { outcome: "ready" };
}

// On a full disk the log is lost, but not the stack.
for (const log of [process.stdout, process.stderr]) log.on("error", () => {});

const greeting = await start().catch((error): Greeting => {
  console.error(error);
  return { outcome: "failed", message: asStackError(error).message };
});
await new Promise((sent) => process.send?.(greeting, sent) ?? sent(undefined));
if (greeting.outcome !== "ready") process.exit(1);
