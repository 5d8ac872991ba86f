import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { ClassicLevel } from "classic-level";
import type { Level } from "./dynamodb/store.ts";
import { home, StackError } from "./home.ts";

const hostFile = () => join(home(), "host");

/**
 * Makes this process the home's one stack, and gives it the table; or nothing, when another process here has it.
 * LevelDB's lock settles that on one host and goes with its process. Between hosts, locks cannot be trusted.
 */
export async function claimHome(): Promise<Level | undefined> {
  claimForHost();
  const level = new ClassicLevel<string, object>(join(home(), "table"), { valueEncoding: "json" });
  try {
    await level.open();
  } catch (error) {
    const cause = (error as Error).cause ?? error;
    if (/lock .*(temporarily unavailable|Permission denied|already held)/.test(String(cause))) return undefined;
    throw cause;
  }
  // The stack that held the lock may have let the home go meanwhile.
  claimForHost();
  return level;
}

/** Lets another host have the home. Only for a stack that leaves nothing running. */
export const releaseHome = () => rmSync(hostFile(), { force: true });

function claimForHost() {
  // Empty when the disk was full as it was written.
  const holder = existsSync(hostFile()) ? readFileSync(hostFile(), "utf8").trim() : undefined;
  if (holder === hostname()) return;
  if (holder) {
    throw new StackError(
      `${home()} is held by the stack on ${holder}. Work there, or set MUSTER_HOME to another folder. ` +
        `If no stack runs on ${holder} any more, remove ${hostFile()}.`,
    );
  }
  try {
    writeFileSync(hostFile(), `${hostname()}\n`, { flag: holder === undefined ? "wx" : "w", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    claimForHost();
  }
}
