import { once } from "node:events";
import { chmodSync, copyFileSync, existsSync, rmSync, statSync, truncateSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { hostname } from "node:os";
import { logger } from "#functions/handler";
import { application } from "./application.ts";
import { releaseHome } from "./claim.ts";
import { controlPath, type Running } from "./control.ts";
import type { Level } from "./dynamodb/store.ts";
import { home, logPath, socketPath } from "./home.ts";
import { hasWork, sweep } from "./housekeeping.ts";
import { serve } from "./server.ts";
import { createStack } from "./stack.ts";

const idleMillis = Number(process.env.MUSTER_IDLE_SECONDS || 300) * 1000;
const maxLogBytes = 8 * 1024 * 1024;

/** Serves the stack on its socket until it is stopped, idle or homeless. */
export async function runDaemon(level: Level, build: string): Promise<void> {
  const socket = socketPath();
  const homeInode = statSync(home()).ino;
  const identity = { home: home(), pid: process.pid, host: hostname(), socketPath: socket, logPath: logPath(), build };
  const startedAt = new Date().toISOString();
  const stack = createStack(application, { home: home(), level, ticksAtOnce: false, socketPath: socket });
  let lastActive = Date.now();
  let openRequests = 0;

  function status(): Running {
    const memoryMiB = Math.round(process.memoryUsage.rss() / 2 ** 20);
    return { running: true, ...identity, startedAt, memoryMiB, counters: stack.counters };
  }

  /** Ending is no different from a crash, which the next stack must survive anyway. */
  function exit(reason: string, isHomeFree: boolean): never {
    logger.info("Stack stopped", { reason });
    if (isHomeFree) releaseHome();
    rmSync(socket, { force: true });
    process.exit(0);
  }

  const stop = async (reason: string) => exit(reason, !(await hasWork(stack).catch(() => true)));

  async function onRequest(request: IncomingMessage, response: ServerResponse) {
    if (request.url === controlPath) {
      response.end(JSON.stringify(status()), () => request.method === "DELETE" && stop("asked"));
      return;
    }
    openRequests++;
    await serve(stack, home(), request, response);
    openRequests--;
    lastActive = Date.now();
  }

  async function listen() {
    rmSync(socketPath(), { force: true });
    await once(createServer({ requestTimeout: 0 }, onRequest).listen(socket), "listening");
    chmodSync(socket, 0o600);
  }

  async function lookAround() {
    if (statSync(home(), { throwIfNoEntry: false })?.ino !== homeInode) exit("home deleted", false);
    // Cleaners of /tmp take old sockets.
    if (!existsSync(socket)) await listen();
    const isQuiet = () => openRequests === 0 && Date.now() - lastActive > idleMillis;
    if (isQuiet() && (await hasWork(stack))) lastActive = Date.now();
    if (isQuiet()) {
      await sweep(stack, home());
      if (isQuiet()) exit("idle", true);
    }
    rotateLog();
  }

  const report = (error: unknown) => logger.error("Stack error", { error });
  process.on("unhandledRejection", report);
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, stop);
  // With nothing to pick up, a tick would only hold up the first command.
  if (await hasWork(stack)) stack.tick();
  await listen();
  setInterval(() => lookAround().catch(report), 1000);
  setInterval(() => sweep(stack, home()).catch(report), 10 * 60_000);
  logger.info("Stack started", identity);
}

/** The log is this process's own output, opened for appending, so it is copied and emptied in place. */
function rotateLog() {
  if ((statSync(logPath(), { throwIfNoEntry: false })?.size ?? 0) < maxLogBytes) return;
  try {
    copyFileSync(logPath(), `${logPath()}.1`);
  } finally {
    truncateSync(logPath());
  }
}
