import { readFileSync, readlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { isAlive, scratch, until } from "#test/support/muster";

async function detach(s) {
  const { id } = await s.json(["run", "w.yaml", "--detach"], { env: { OUT: s.folder } });
  await until(() => s.read("pids").endsWith("\n"));
  return { id, pids: s.read("pids").trim().split(" ").map(Number) };
}

test("cancel leaves no process, not even one that ignores it or has left its session", async () => {
  const s = scratch({
    "w.yaml": `
jobs:
  stubborn:
    run: |
      setsid sleep 600 & escaped=$!
      env -i /bin/sleep 600 & bare=$!
      trap '' TERM
      echo $$ $escaped $bare > "$OUT/pids"
      sleep 600
  next: { needs: [stubborn], run: "true" }
  tidy: { when: always, run: touch "$OUT/tidied" }
`,
  });
  const { id, pids } = await detach(s);
  const { state, jobs } = await s.json(["cancel", id]);
  expect([state, jobs.stubborn.state, jobs.next.state]).toEqual(["cancelled", "cancelled", "cancelled"]);
  expect(pids.filter(isAlive)).toEqual([]);
  expect(s.exists("tidied")).toBe(false);
});

test("cancel ends a bootstrap that hangs", async () => {
  const s = scratch({ "w.yaml": `jobs: { a: { bootstrap: 'echo $$ > "$OUT/pids"; sleep 600', run: "true" } }` });
  const { id, pids } = await detach(s);
  expect((await s.json(["cancel", id])).state).toBe("cancelled");
  expect(pids.filter(isAlive)).toEqual([]);
});

test("when a worker is killed its task is ended, and only then tried again", async () => {
  const s = scratch({
    "w.yaml": `
jobs:
  a:
    run: |
      if [ $MUSTER_ATTEMPT = 1 ]; then echo $$ > "$OUT/pids"; echo "$MUSTER_BATCH" > "$OUT/batch"; sleep 600; fi
      ! grep -qs '^State:.[RS]' /proc/$(cat "$OUT/pids")/status
`,
  });
  const { id } = await detach(s);
  const batch = await until(() => s.read("batch").trim());
  const worker = Number(readlinkSync(`${batch}/claim`).split(" ")[2]);
  expect(readFileSync(`/proc/${worker}/cmdline`, "utf8")).toContain("worker.sh");
  process.kill(worker, "SIGKILL");
  expect((await s.json(["status", id, "--watch"])).jobs.a).toMatchObject({ state: "succeeded", attempts: 2 });
});
