import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { isAlive, scratch, until } from "#test/support/muster";
import script from "./power.sh";

const [id, otherId] = ["i-0123456789abcdef0", "i-0123456789abcdef1"];

function nodes() {
  const here = scratch({ "power.sh": script, [`${id}/file`]: "", [`${otherId}/file`]: "" });
  // Without SHLVL, a bash whose input is a socket reads this machine's ~/.bashrc.
  const env = (MUSTER_NODE_DIR) => ({ PATH: process.env.PATH, SHLVL: "1", MUSTER_NODE_DIR });
  const start = (mark, code) => spawn("bash", ["-c", code], { cwd: here.folder, env: env(mark), detached: true });
  const power = (...args) => promisify(execFile)("bash", [here.path("power.sh"), ...args]);
  const pids = async (child) => `${await once(child.stdout, "data")}`.trim().split(/\s+/).map(Number);
  return { here, start, power, pids };
}

test("a node's processes end, even without its mark or their parent, and no others do", async () => {
  const { here, start, power, pids } = nodes();
  const code = "env -i setsid sleep 600 & echo $$ $! $(env -i sleep 600 >&- & echo $!); wait";
  const own = await pids(start(here.path(id), code));
  const marks = [here.path(otherId), `${here.path(id)}/x`, `/elsewhere/${id}`, ""];
  const others = marks.map((mark) => start(mark, "exec sleep 600").pid);

  const listed = (await power("list", id)).stdout.trim().split(" ").map(Number);
  expect(new Set(listed)).toEqual(new Set(own));
  await power("off", id);
  expect(own.filter(isAlive)).toEqual([]);
  expect(others.filter(isAlive)).toEqual(others);
  expect([here.exists(id), here.exists(otherId)]).toEqual([false, true]);
});

test("the caller and its session are spared, even with the node's mark", async () => {
  const { here, start } = nodes();
  const caller = start(here.path(id), `sleep 600 & echo "[$(bash "$PWD/power.sh" list ${id})]"`);
  expect(`${await once(caller.stdout, "data")}`).toBe("[]\n");
});

test.each([[[]], [[""]], [["1"]], [[".."]], [[`${id}\n`]], [[id, ""]]])("%j names no node", async (ids) => {
  await expect(nodes().power("list", ...ids)).rejects.toMatchObject({ code: 2, stdout: "" });
});

test("a node whose user data ends takes all that it started with it", async () => {
  const { here, start, pids } = nodes();
  here.write({ [`${id}/user-data`]: "env -i sleep 600 & echo $!" });
  const [left] = await pids(start(here.path(id), 'exec bash "$PWD/power.sh" on bash'));
  await until(() => !here.exists(id));
  expect(isAlive(left)).toBe(false);
});
