import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { isAlive, repository, scratch, until } from "#test/support/muster";

/** Its sweep waits for the file `go`. Every task notes that it ran. */
const gated = `
jobs:
  first:
    run: echo first >> "$HOME/ran"
  middle:
    needs: [first]
    sweep: 3
    run: |
      echo "middle $MUSTER_TASK_INDEX" >> "$HOME/ran"
      touch "$HOME/waiting"
      until [ -e "$HOME/go" ]; do sleep 0.05; done
  last:
    needs: [middle]
    run: echo "last $WHO" >> "$HOME/ran"
`;

async function midRun(options = {}) {
  const s = scratch({ "w.yaml": gated });
  const { id } = await s.json(["run", "w.yaml", "--detach"], { env: { WHO: "submitter", ...options } });
  await until(() => s.exists(s.home, "waiting"));
  const finish = async (options = {}) => {
    s.write({ [join(s.home, "go")]: "" });
    expect(await s.json(["status", id, "--watch"], options)).toMatchObject({ state: "succeeded" });
    const ran = s.read(s.home, "ran").trim().split("\n").sort();
    expect(ran).toEqual(["first", "last submitter", "middle 0", "middle 1", "middle 2"]);
  };
  return { s, finish };
}

async function started(s, options = {}) {
  expect(await s.run(["ls"], options)).toMatchObject({ code: 0 });
  return s.json(["stack", "status"]);
}

test("after kill -9 in mid-run, the run finishes and every task ran once", async () => {
  const { s, finish } = await midRun();
  await s.killStack();
  await finish({ env: { WHO: "follower" } });
  expect(s.stackLog()).not.toMatch(/warning/i);
  await until(() => fs.readdirSync(join(s.musterHome, "environments")).length === 0);
});

test("another build replaces the stack and finishes its runs", async () => {
  const { s, finish } = await midRun();
  const old = await s.json(["stack", "status"]);
  fs.cpSync(join(repository, "dist"), s.path("newer/dist"), { recursive: true });
  fs.cpSync(join(repository, "package.json"), s.path("newer/package.json"));
  fs.symlinkSync(join(repository, "node_modules"), s.path("newer/node_modules"));
  fs.appendFileSync(s.path("newer/dist/stack.js"), "\n// newer\n");
  await finish({ cli: s.path("newer/dist/muster.js") });
  expect((await s.json(["stack", "status"])).build).not.toBe(old.build);
  expect(isAlive(old.pid)).toBe(false);
});

test("several CLIs at once get one stack, which status does not start and stop ends", async () => {
  const s = scratch();
  expect(await s.json(["stack", "status"])).toMatchObject({ running: false });
  const results = await Promise.all([1, 2, 3].map(() => s.run(["ls"])));
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(s.stackLog().match(/Stack started/g)).toHaveLength(1);
  const { pid, socketPath, counters } = await s.json(["stack", "status"]);
  expect(counters.tableReads).toBeGreaterThanOrEqual(3);
  await s.run(["stack", "stop"]);
  await until(() => !isAlive(pid));
  expect(s.exists(socketPath)).toBe(false);
});

test("a stack stays for its runs, then ends when idle and lets its home go", async () => {
  const { s } = await midRun({ MUSTER_IDLE_SECONDS: "0.1" });
  const { pid, counters } = await s.json(["stack", "status"]);
  const stale = join(s.musterHome, "environments", "stale");
  s.write({ [stale]: "" });
  fs.utimesSync(stale, 0, 0);
  // Each look for work is a read.
  await until(async () => (await s.json(["stack", "status"])).counters.tableReads > counters.tableReads);
  s.write({ [join(s.home, "go")]: "" });
  await until(() => !isAlive(pid));
  expect(s.read(s.home, "ran")).toContain("last");
  expect([s.exists(s.musterHome, "host"), s.exists(stale)]).toEqual([false, false]);
});

test("a stack mends a socket that was cleaned away, bounds its log, and ends with its home", async () => {
  const s = scratch();
  const { pid, socketPath, logPath } = await started(s);
  fs.rmSync(socketPath);
  fs.appendFileSync(logPath, Buffer.alloc(9 * 2 ** 20, "\n"));
  expect(await started(s)).toMatchObject({ pid });
  await until(() => fs.statSync(logPath).size < 2 ** 20);
  fs.rmSync(s.musterHome, { recursive: true });
  await until(() => !isAlive(pid));
});

test("a home that another host holds is refused, by that host's name", async () => {
  const s = scratch();
  await started(s);
  await s.killStack();
  expect(s.read(s.musterHome, "host").trim()).toBe(hostname());
  s.write({ [join(s.musterHome, "host")]: "login-2\n" });
  expect(await s.run(["ls"])).toMatchObject({ code: 3, stderr: expect.stringContaining("the stack on login-2") });
});

test("a stack that cannot start says why", async () => {
  const s = scratch({ "../state/table/CURRENT": "nonsense" });
  expect(await s.run(["ls"])).toMatchObject({ code: 3, stderr: expect.stringMatching(/cannot start: Corruption/) });
  fs.chmodSync(s.env.MUSTER_SOCKET_DIR, 0o777);
  expect(await s.run(["ls"])).toMatchObject({ code: 3, stderr: expect.stringContaining("yours alone") });
});

test("other users can reach neither the socket nor the home", async () => {
  const s = scratch();
  fs.chmodSync(s.root, 0o755);
  fs.mkdirSync(s.musterHome, { mode: 0o755 });
  const { socketPath, logPath } = await started(s);
  const modes = [s.musterHome, dirname(socketPath), socketPath].map((path) => fs.statSync(path).mode & 0o777);
  expect(modes).toEqual([0o700, 0o700, 0o600]);
  // Only root can act as another user and try.
  if (process.getuid() !== 0) return;
  const asNobody = (...args) => spawnSync("curl", ["-s", ...args], { uid: 65_534, gid: 65_534, cwd: "/" }).status;
  expect(asNobody("--unix-socket", socketPath, "http://muster.localhost/runs")).toBe(7);
  expect(asNobody(`file://${logPath}`)).toBe(37);
});
