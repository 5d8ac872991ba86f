import { execFile, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { chmodSync, chownSync, mkdirSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { vi } from "vitest";

const isRoot = process.getuid() === 0;

/** Who works on a lab's cluster: never root. */
export const account = isRoot ? { username: "nobody", uid: 65534, gid: 65534 } : userInfo();

/** Words that make a command run as `account`. */
export const asAccount = isRoot
  ? ["setpriv", `--reuid=${account.uid}`, `--regid=${account.gid}`, "--clear-groups"]
  : [];

export const until = (check, timeout = 60_000) => vi.waitUntil(check, { timeout, interval: 100 });

/** A folder with daemons, which all go when it stops. */
export class Lab {
  /** Short, for the sake of Unix sockets, and open to all, as munge demands. */
  folder = mkdtempSync("/tmp/muster-lab-");
  env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  #daemons = new Map();

  constructor() {
    chmodSync(this.folder, 0o755);
  }

  path(...parts) {
    return join(this.folder, ...parts);
  }

  /** A new folder that belongs to `account`. */
  accountFolder(name) {
    mkdirSync(this.path(name));
    chownSync(this.path(name), account.uid, account.gid);
    return this.path(name);
  }

  /** Runs a program to its end, and gives its stdout. */
  async run(program, ...args) {
    const options = { env: this.env, cwd: this.folder, maxBuffer: 2 ** 26 };
    return (await promisify(execFile)(program, args, options)).stdout;
  }

  /** Starts a daemon and waits until it listens on `address`, a port or a socket. */
  async up(name, [program, ...args], address) {
    const output = openSync(this.path(`${name}.log`), "a");
    const daemon = spawn(program, args, { env: this.env, cwd: this.folder, stdio: ["ignore", output, output] });
    await once(daemon, "spawn");
    this.#daemons.set(name, daemon);
    await until(() => {
      if (daemon.exitCode !== null) throw new Error(`${name} ended with exit code ${daemon.exitCode}`);
      return accepts(address);
    });
  }

  signal(name, signal) {
    this.#daemons.get(name).kill(signal);
  }

  /** Ends a daemon, and then all that it had started. */
  async down(name, signal = "SIGKILL") {
    const daemon = this.#daemons.get(name);
    this.#daemons.delete(name);
    if (!daemon || daemon.exitCode !== null || daemon.signalCode) return;
    const family = familyOf([daemon.pid]);
    daemon.kill(signal);
    await once(daemon, "exit");
    killAll(family);
  }

  /** Gives the lab once `start` is done, and leaves nothing behind if that fails. */
  async started(start) {
    try {
      await start();
      return this;
    } catch (error) {
      const logs = await this.run("sh", "-c", "tail -v -n 15 *.log || true");
      await this.stop();
      throw new Error(`The lab did not start:\n${logs}`, { cause: error });
    }
  }

  async stop() {
    for (const name of [...this.#daemons.keys()].reverse()) await this.down(name);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

const handedOut = new Set();

/** Below the range of outgoing connections, one of which could take the port while its daemon is down. */
export async function freePort() {
  const port = randomInt(10_000, 20_000);
  if (handedOut.has(port)) return freePort();
  handedOut.add(port);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch {
    return freePort();
  }
  await promisify(server.close).call(server);
  return port;
}

async function accepts(address) {
  const socket = typeof address === "number" ? connect(address, "127.0.0.1") : connect(address);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** What `read` finds for each process. One that ends meanwhile is left out. */
export function eachProcess(read) {
  return readdirSync("/proc").flatMap((entry) => {
    try {
      return /^\d+$/.test(entry) ? read(Number(entry)) : [];
    } catch {
      return [];
    }
  });
}

/** These processes and their descendants. */
export function familyOf(pids) {
  const parents = eachProcess((pid) => [
    [pid, Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1])],
  ]);
  const family = new Set(pids);
  for (const member of family) for (const [pid, parent] of parents) if (parent === member) family.add(pid);
  return [...family];
}

export function killAll(pids) {
  for (const pid of pids) {
    try {
      process.kill(pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}
