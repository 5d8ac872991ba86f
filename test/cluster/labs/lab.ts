import { execFile, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { chmodSync, chownSync, mkdirSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { vi } from "vitest";
import { sh } from "#schedulers/shell-text";

const isRoot = process.getuid() === 0;

/** Who works on a lab's cluster: never root. */
export const account = isRoot ? { username: "nobody", uid: 65534, gid: 65534 } : userInfo();

/** Words that make a command run as `account`. */
export const asAccount = isRoot
  ? ["setpriv", `--reuid=${account.uid}`, `--regid=${account.gid}`, "--clear-groups"]
  : [];

/** The same, with each of `mounts` (target: source) bound in a private mount namespace. They take root. */
export function asAccountSeeing(mounts) {
  const binds = Object.entries(mounts).map(([target, source]) => sh`mount --bind ${source} ${target} && `);
  return isRoot ? ["unshare", "--mount", "bash", "-c", `${binds.join("")}exec "$@"`, "bash", ...asAccount] : [];
}

export const until = (check, timeout = 60_000) => vi.waitUntil(check, { timeout, interval: 100 });

const keeperProgram = fileURLToPath(new URL("keeper.py", import.meta.url));

/** A folder with daemons, which all go when it stops. */
export class Lab {
  /** Short, for the sake of Unix sockets, and open to all, as munge demands. */
  folder = mkdtempSync("/tmp/muster-lab-");
  env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  #keepers = new Map();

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
  async up(name, command, address) {
    const output = openSync(this.path(`${name}.log`), "a");
    const options = { env: this.env, cwd: this.folder, stdio: ["ignore", output, output] };
    const keeper = spawn("python3", ["-S", keeperProgram, ...command], options);
    await once(keeper, "spawn");
    this.#keepers.set(name, keeper);
    await until(() => {
      if (hasEnded(keeper)) throw new Error(`${name} has ended`);
      return accepts(address);
    });
  }

  /** Signals a daemon, and all that it has started. */
  signal(name, signal) {
    signalBelow(this.#keepers.get(name), signal);
  }

  async down(name, signal = "SIGKILL") {
    const keeper = this.#keepers.get(name);
    this.#keepers.delete(name);
    await until(() => hasEnded(keeper) || signalBelow(keeper, signal));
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
    for (const name of [...this.#keepers.keys()].reverse()) await this.down(name);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

const handedOut = new Set();

/** Below the range of outgoing connections, one of which could take the port while its daemon is down. */
export async function freePort() {
  // Each of the two test workers has its own half, as a port is free until its daemon has started.
  const port = 10_000 + (Number(process.env.VITEST_POOL_ID) % 2) * 5000 + randomInt(5000);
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

const hasEnded = (keeper) => keeper.exitCode !== null || keeper.signalCode !== null;

/** The only way that a lab picks processes: down the tree from its own child, whose id is its own until it has ended. */
function signalBelow(keeper, signal) {
  if (hasEnded(keeper)) return;
  const processes = readdirSync("/proc").flatMap((entry) => {
    try {
      const [, pid, parent] = /^(\d+) .*\) \S (\d+) /s.exec(readFileSync(`/proc/${entry}/stat`, "utf8"));
      return { pid: Number(pid), parent: Number(parent) };
    } catch {
      return [];
    }
  });
  const below = (root) => processes.filter(({ parent }) => parent === root).flatMap(({ pid }) => [pid, ...below(pid)]);
  for (const pid of below(keeper.pid)) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}
