import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch, until } from "#test/support/muster";

/** Mounts 4 MB over a folder, in a mount namespace that lasts as long as the scratch folder. */
async function smallDisk(s, folder) {
  mkdirSync(folder);
  const script = 'mount -t tmpfs -o size=4m,mode=700 small "$0" && echo && exec sleep 600';
  const holder = spawn("unshare", ["-rm", "bash", "-c", script, folder], { cwd: s.folder });
  expect(String(await Promise.race([once(holder.stdout, "data"), once(holder.stderr, "data")]))).toBe("\n");
  const under = ["nsenter", "-t", `${holder.pid}`, "-U", "-m", "--preserve-credentials", `--wd=${s.folder}`];
  const shell = (code) => execFileSync("nsenter", [...under.slice(1), "bash", "-c", code, join(folder, "filler")]);
  return { inside: { under }, fill: () => shell('cat /dev/zero > "$0" 2>&- || true'), free: () => shell('rm "$0"') };
}

const workflow = `
jobs:
  first:
    run: touch "$HOME/waiting"; until [ -e "$HOME/go" ]; do sleep 0.05; done
  rest:
    needs: [first]
    sweep: 20
    run: echo "$MUSTER_TASK_INDEX" >> "$HOME/ran"
`;

function expectEachTaskOnce(s) {
  const ran = s.read(s.home, "ran").trim().split("\n").map(Number);
  expect(ran.sort((one, other) => one - other)).toEqual([...Array(20).keys()]);
}

test("a full disk under the stack is named as the cause, and the run goes on once there is room", async () => {
  const s = scratch({ "w.yaml": workflow });
  const { inside, fill, free } = await smallDisk(s, s.musterHome);
  const isFull = { code: 3, stderr: expect.stringContaining("is full") };
  const { id } = await s.json(["run", "w.yaml", "--detach"], inside);
  await until(() => s.exists(s.home, "waiting"));

  fill();
  expect(await s.run(["run", "w.yaml"], inside)).toMatchObject(isFull);
  s.write({ [join(s.home, "go")]: "" });
  // The table's last page has some room left, so this may take more than one write.
  await until(async () => (await s.run(["status", id], inside)).stderr.includes("is full"));
  await s.run(["stack", "stop"], inside);
  expect(await s.run(["ls"], inside)).toMatchObject(isFull);

  free();
  expect(await s.json(["status", id, "--watch"], inside)).toMatchObject({ state: "succeeded" });
  expectEachTaskOnce(s);
  expect(await s.json(["ls"], inside)).toHaveLength(1);
});

test("so is a full disk under the run's folder", async () => {
  const s = scratch({ "w.yaml": workflow });
  const { inside, fill, free } = await smallDisk(s, join(s.home, "muster"));
  const { id } = await s.json(["run", "w.yaml", "--detach"], inside);
  await until(async () => (await s.json(["status", id], inside)).jobs.first.state === "running");

  fill();
  s.write({ [join(s.home, "go")]: "" });
  await until(async () => (await s.run(["status", id], inside)).stdout.includes("If its disk is full"));

  free();
  expect(await s.json(["status", id, "--watch"], inside)).toMatchObject({ state: "succeeded" });
  expectEachTaskOnce(s);
});
