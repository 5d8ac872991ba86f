import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { until } from "#test/support/muster";
import { awaitMark, startSite } from "./labs/site.ts";

const site = await startSite();
const { muster, sshd, mark } = site;
afterAll(site.stop);

const key = "kEy 'it' $(is) \\ 7f3a91c2e8b04d65";
muster.env.MUSTER_SECRET_KEY = key;

test.concurrent("over SSH a log is followed byte for byte, whatever the login prints", async () => {
  const run = `printf 'first\\r\\0muster-begin\\n'; ${awaitMark("more")}; head -c 5000000 /dev/urandom | tee noise`;
  const { id, ended } = await site.start({ jobs: { talk: { run } } });
  const follower = muster.start(["logs", id, "talk", "--follow"]);
  const first = "first\r\0muster-begin\n";
  await until(() => follower.stdout() === first, 120_000);
  mark("more");
  const [{ bytes }, { workdir }] = await Promise.all([follower.ended, ended()]);
  expect(bytes.equals(Buffer.concat([Buffer.from(first), readFileSync(`${workdir}/noise`)]))).toBe(true);
});

test.concurrent("a secret reaches role members under srun, whose logs are masked, and is gone afterwards", async () => {
  const run = 'printf %s "$KEY" > "seen.$RANK"; echo "$MUSTER_ROLE $MUSTER_ROLE_INDEX $KEY"';
  const ended = await site.run({
    env: { KEY: { secret: "key" } },
    jobs: { train: { roles: { worker: { count: 2, run } } } },
  });
  expect([ended.state, ended.read("seen.1")]).toEqual(["succeeded", key]);
  expect(await ended.log("train", "--member", "worker:1")).toBe("worker 1 ***\n");
  expect((await ended.log("train")).split("\n").sort()).toEqual(["", "worker 0 ***", "worker 1 ***"]);
  const places = [`${ended.workdir}/.muster`, ...["bucket", "stack.log"].map((name) => `${muster.musterHome}/${name}`)];
  expect(spawnSync("grep", ["-rlF", key.slice(-16), ...places], { encoding: "utf8" }).stdout).toBe("");
});

test.concurrent("a resume submits only the failed, new and emptied tasks of an array, and clean removes the folder", async () => {
  const run = 'echo "$x" >> ran; [[ $x != b || -e ~/mended ]]; touch "$x.out"';
  const study = (x) => ({ jobs: { solve: { sweep: { x }, run, outputs: ["${{ sweep.x }}.out"] } } });
  const { id, workdir, read } = await site.run(study(["a", "b", "c", "d"]));
  for (const file of ["ran", "d.out"]) rmSync(`${workdir}/${file}`);
  mark("mended");
  expect((await muster.json(["resume", id, site.write(study(["new", "a", "b", "c", "d"]))])).state).toBe("succeeded");
  expect(read("ran").split("\n").sort()).toEqual(["", "b", "d", "new"]);
  expect(await muster.json(["clean", id])).toEqual({ removed: [{ cluster: "lab", workdir }] });
  expect(existsSync(workdir)).toBe(false);
});

test("a log is followed through a dropped link, with nothing lost or repeated", async () => {
  const { id } = await site.start({ jobs: { talk: { run: `echo before; ${awaitMark("cut")}; echo during` } } });
  const follower = muster.start(["logs", id, "talk", "--follow"]);
  await until(() => follower.stdout(), 120_000);
  await sshd.dropLink();
  await until(() => follower.stderr().includes("Still trying"), 120_000);
  mark("cut");
  await sshd.restoreLink();
  expect(await follower.ended).toMatchObject({ code: 0, stdout: "before\nduring\n" });
});

test("while the login node is down, logs and clean say why, and a resume loses no finished work", async () => {
  const { id, workdir } = await site.run({ jobs: { done: { run: "touch out", outputs: ["out"] } } });
  await sshd.dropLink();
  for (const args of [
    ["logs", id, "done"],
    ["clean", id],
  ])
    expect(await muster.run(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(/^Cannot .*connect/is) });
  expect((await muster.run(["resume", id])).stderr).toMatch(/taken to be there.*Nothing has failed or changed/s);
  expect(existsSync(`${workdir}/out`)).toBe(true);
});
