import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { controlPath, type Greeting, type Running } from "./control.ts";
import { asStackError, buildOf, home, logPath, makeHome, StackError, socketPath } from "./home.ts";

export { StackError };

export type StackStatus = Running | { running: false; home: string };

const entry = fileURLToPath(new URL("stack.js", import.meta.url));
const patienceMillis = 60_000;

/** The stack outlives this shell and serves others, so it inherits only what says where things are. */
const inherited =
  /^(HOME|USER|PATH|TZ|LD_LIBRARY_PATH|NODE_EXTRA_CA_CERTS|AWS_EC2_METADATA_DISABLED|(HTTPS?|NO)_PROXY|MUSTER_(SOCKET_DIR|IDLE_SECONDS|TRACE))$/i;

let hasConnected = false;

/** Finds the stack, or starts it. Only the first call replaces another build, or two followers would take turns. */
export async function connect(): Promise<{ socketPath: string }> {
  try {
    makeHome();
    for (const deadline = Date.now() + patienceMillis; Date.now() < deadline; ) {
      const found = await ask("GET");
      if (found && !hasConnected && found.build !== buildOf(entry)) await stopStack();
      else if (found || (await start())) {
        hasConnected = true;
        return { socketPath: socketPath() };
      } else await until(async () => (await ask("GET")) !== undefined, 1000);
    }
    throw new StackError(`A stack holds ${home()} but does not answer on ${socketPath()}. See ${logPath()}.`);
  } catch (error) {
    throw asStackError(error);
  }
}

export async function stackStatus(): Promise<StackStatus> {
  return (await ask("GET")) ?? { running: false, home: home() };
}

/** Jobs go on, and the next stack picks their runs up. Says whether there was a stack to stop. */
export async function stopStack(): Promise<boolean> {
  const stopping = await ask("DELETE");
  if (!stopping) return false;
  if (await until(async () => (await ask("GET"))?.pid !== stopping.pid, patienceMillis)) return true;
  throw new StackError(`The local stack (process ${stopping.pid}) did not stop. See ${logPath()}.`);
}

/** Keeps this shell's environment and umask for a run's jobs, outside the table, and gives the file's path. */
export async function saveEnvironment(): Promise<string> {
  try {
    makeHome();
    const folder = join(home(), "environments");
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const path = join(folder, randomBytes(12).toString("hex"));
    const environment = { ...process.env, MUSTER_UMASK: process.umask().toString(8) };
    const entries = Object.entries(environment).map(([name, value]) => `${name}=${value}\0`);
    writeFileSync(path, entries.join(""), { mode: 0o600, flag: "wx" });
    return path;
  } catch (error) {
    throw asStackError(error);
  }
}

/** Gives nothing when no stack listens. */
async function ask(method: "GET" | "DELETE"): Promise<Running | undefined> {
  if (!existsSync(home())) return undefined;
  const options = { socketPath: socketPath(), method, path: controlPath, agent: false, timeout: patienceMillis };
  if (!existsSync(options.socketPath)) return undefined;
  return new Promise((resolve, reject) => {
    const gone = () => resolve(undefined);
    const asking = request(options, (reply) => json(reply).then((status) => resolve(status as Running), gone));
    asking.on("timeout", () => {
      reject(new StackError(`The local stack does not answer on ${options.socketPath}. See ${logPath()}.`));
      asking.destroy();
    });
    asking.on("error", gone).end();
  });
}

/** Says whether the new daemon became the stack; it does not when another got there first. */
async function start(): Promise<boolean> {
  const log = openSync(logPath(), "a", 0o600);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => inherited.test(name)));
  const daemon = spawn(process.execPath, [entry], {
    cwd: home(),
    env: { ...env, MUSTER_HOME: home(), AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" },
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);
  const greeting = await new Promise<Greeting>((resolve, reject) => {
    daemon.once("message", resolve).once("error", reject);
    daemon.once("disconnect", () => reject(new Error(`it ended at once. See ${logPath()}.`)));
  });
  if (daemon.connected) daemon.disconnect();
  daemon.unref();
  if (greeting.outcome === "failed") throw new StackError(greeting.message);
  return greeting.outcome === "ready";
}

async function until(holds: () => Promise<boolean>, limitMillis: number): Promise<boolean> {
  for (const deadline = Date.now() + limitMillis; Date.now() < deadline; await sleep(15)) {
    if (await holds()) return true;
  }
  return false;
}
