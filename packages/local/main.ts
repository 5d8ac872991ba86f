import { claimHome } from "./claim.ts";
import type { Greeting } from "./control.ts";
import { asStackError, buildOf, makeHome } from "./home.ts";

/** The claim comes before the bulk of the code, so that a daemon that loses the race costs little. */
async function start(): Promise<Greeting> {
  makeHome();
  const level = await claimHome();
  if (!level) return { outcome: "taken" };
  const { runDaemon } = await import("./daemon.ts");
  await runDaemon(level, buildOf(process.argv[1] ?? ""));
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
