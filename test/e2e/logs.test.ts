import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { Scratch, until } from "#test/support/muster";

const s = new Scratch();
afterAll(() => s.dispose());

const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");

function start(name, jobs, ...options) {
  s.write({ [`${name}.json`]: JSON.stringify({ jobs }) });
  return s.json(["run", `${name}.json`, ...options]);
}

test("a binary log of several pieces comes whole, and no copy of it stays in the bucket", async () => {
  const run = await start("large", {
    noise: { run: "head -c 70000001 /dev/urandom | tee copy; printf 'a\\0\\xff' >&2" },
  });
  const { bytes } = await s.run(["logs", run.id, "noise"]);
  expect(digest(bytes)).toBe(digest(readFileSync(`${run.clusters.local.workdir}/copy`)));
  expect([...(await s.run(["logs", run.id, "noise", "--stderr"])).bytes]).toEqual([0x61, 0, 0xff]);
  expect(readdirSync(s.path(s.musterHome, "bucket"), { recursive: true }).join()).not.toContain(".log");
});

test.concurrent("--follow prints a task's output as it comes, through its retries", async () => {
  const run = `echo "try $MUSTER_ATTEMPT"; until [ -e ${s.path("go")} ]; do sleep 0.1; done; echo end; ((MUSTER_ATTEMPT > 1))`;
  const { id } = await start("follow", { slow: { run, retry: 2 } }, "--detach");
  const follower = s.start(["logs", id, "slow", "--follow"]);
  await until(() => follower.stdout() === "try 1\n");
  s.write({ go: "" });
  expect(await follower.ended).toMatchObject({ code: 0, stdout: "try 1\nend\ntry 2\nend\n", stderr: "Attempt 2:\n" });
});

test.concurrent("each task has its own log, and a log that is not there is explained", async () => {
  const { id, clusters } = await start("small", {
    many: { sweep: 3, run: 'echo "task $MUSTER_TASK_INDEX"' },
    long: { run: "seq 200000" },
    bad: { run: "exit 1" },
    never: { needs: ["bad"], run: "echo" },
  });
  const logs = (...args) => s.run(["logs", id, ...args]);
  const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
  expect((await logs("many", "--task", "2")).stdout).toBe("task 2\n");
  expect((await logs("long", "--tail", "2", "--follow")).stdout).toBe("199999\n200000\n");
  expect(await logs("bad")).toMatchObject({ code: 0, stdout: "", stderr: "" });
  expect((await logs("never", "--follow")).stderr).toContain("has not run");
  expect(await logs("many")).toMatchObject(refusal("tasks 0 to 2. Choose one with --task"));
  expect(await logs("many", "--task", "3")).toMatchObject(refusal("no task 3"));
  expect(await logs("mny")).toMatchObject(refusal('Did you mean "many"?'));
  rmSync(clusters.local.workdir, { recursive: true });
  expect(await logs("bad")).toMatchObject({ ...refusal("is gone"), code: 1 });
});
