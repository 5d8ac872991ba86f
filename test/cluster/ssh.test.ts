import { afterAll, expect, test } from "vitest";
import { awaitMark, startSite } from "./labs/site.ts";

const site = await startSite();
const { sshd, mark, marked } = site;
afterAll(site.stop);

const jobs = { work: { run: "true" } };

test.each([
  ["an unknown host key", "stranger", /host key/i],
  ["a login that needs more than a key", "second-factor", /Permission denied/],
])("%s fails the run with its cause, and prompts for nothing", async (_, ssh, cause) => {
  const run = await site.run({ cluster: { ssh }, jobs });
  expect(run).toMatchObject({ state: "failed", jobs: { work: { message: expect.stringMatching(cause) } } });
});

test("a connection that the user has opened is used, with no further login", async () => {
  await sshd.logInByHand();
  const logins = sshd.logins();
  expect((await site.run({ cluster: { ssh: "second-factor" }, jobs })).state).toBe("succeeded");
  expect(sshd.logins()).toBe(logins);
});

test("a cluster's own jump host is used", async () => {
  const logins = sshd.logins("jump");
  expect((await site.run({ cluster: { jump: "jump" }, jobs })).state).toBe("succeeded");
  expect(sshd.logins("jump")).toBeGreaterThan(logins);
});

test("a dropped link changes no job and holds up no other cluster, and status says since when", async () => {
  const started = await site.start({
    jobs: { long: { run: awaitMark("linked") }, next: { needs: ["long"], run: "true" } },
  });
  await started.reaches(({ jobs }) => jobs.long.state === "running");
  await sshd.dropLink();
  const during = await started.reaches(({ clusters }) => clusters.lab.unreachableSince);
  expect(during.jobs.long.state).toBe("running");
  expect((await site.muster.run(["status", started.id])).stdout).toMatch(/unreachable since/i);
  expect((await site.run({ cluster: { scheduler: "shell", ssh: undefined }, jobs })).state).toBe("succeeded");
  await sshd.restoreLink();
  mark("linked");

  const run = await started.ended();
  expect(run.jobs).toMatchObject({ long: { state: "succeeded", attempts: 1 }, next: { state: "succeeded" } });
  expect(run.clusters.lab.unreachableSince).toBeUndefined();
});

test("a link that drops in the middle of a submit gives one job", async () => {
  site.wrap("sbatch", 'real "$@"; touch ~/submitted; exec sleep 600');
  const started = await site.start({ jobs: { once: { run: `echo ran >>ran; ${awaitMark("relinked")}` } } });
  await marked("submitted");
  await sshd.dropLink();
  await sshd.restoreLink();
  mark("relinked");

  expect((await started.ended()).read("ran")).toBe("ran\n");
  expect(await started.queued("all")).toHaveLength(1);
});

test("a cancel while the link is down takes effect once it is back", async () => {
  const started = await site.start({ jobs: { long: { run: "sleep 600" } } });
  await started.reaches(({ jobs }) => jobs.long.state === "running");
  await sshd.dropLink();
  const cancelling = site.muster.run(["cancel", started.id]);
  await started.reaches(({ stopping, clusters }) => stopping && clusters.lab.unreachableSince);
  await sshd.restoreLink();

  expect((await cancelling).code).toBe(0);
  expect(await started.queued()).toEqual([]);
});
