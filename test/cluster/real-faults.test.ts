import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch, until } from "#test/support/muster";

const linesOf = (s, file) => (s.exists(file) ? s.read(file).trim().split("\n") : []);
const burst = { provision: { count: 1, instance_type: "c7i.large" } };
const waitForGo = 'until [ -e "$OUT/go" ]; do sleep 0.05; done';

function withWorkflow(workflow) {
  const s = scratch({ "w.json": JSON.stringify(workflow) });
  s.env.OUT = s.folder;
  return s;
}

test("under load, a stack that is killed again and again runs every task once and leaves no node", async () => {
  const [waves, width] = [8, 25];
  const wave = (n) => ({
    cluster: n % 2 ? "burst" : "here",
    needs: n ? [`wave${n - 1}`] : [],
    sweep: width,
    run: 'echo "$MUSTER_JOB $MUSTER_TASK_INDEX" >> "$RAN"',
  });
  const jobs = Object.fromEntries(Array.from({ length: waves }, (_, n) => [`wave${n}`, wave(n)]));
  const s = scratch();
  s.write({ "w.json": JSON.stringify({ env: { RAN: s.path("ran") }, clusters: { here: {}, burst }, jobs }) });
  const { id } = await s.json(["run", "w.json", "--detach"]);

  // Each kill comes at another point of a wave, the last as the nodes are released.
  for (const tasks of [0, 10, 25, 40, 75, 101, 150, 175, 200]) {
    await until(() => s.run(["ls"]).then(({ code }) => code === 0));
    const { pid } = await s.json(["stack", "status"]);
    await until(() => linesOf(s, "ran").length >= tasks, 300_000);
    process.kill(pid, "SIGKILL");
  }

  expect(await s.json(["status", id, "--watch"])).toMatchObject({ state: "succeeded" });
  const ran = linesOf(s, "ran");
  expect([ran.length, new Set(ran).size]).toEqual([waves * width, waves * width]);
  expect(await s.json(["nodes"])).toEqual([]);
  expect(readdirSync(join(s.musterHome, "nodes")).filter((name) => /^i-\w+$/.test(name))).toEqual([]);
});

/** A machine's processes, in a PID namespace with a boot id of its own. Gives what `script` prints first. */
async function boot(s, script = "echo") {
  const newBootId = "cat /proc/sys/kernel/random/uuid > boot && mount --bind boot /proc/sys/kernel/random/boot_id";
  const init = ["bash", "-ec", `${newBootId}; ${script}; sleep 600 & wait`];
  const holder = spawn("unshare", ["--pid", "--mount-proc", "--kill-child", ...init], { cwd: s.folder });
  expect(String(await Promise.race([once(holder.stdout, "data"), once(holder.stderr, "data")]))).toBe("\n");
  const namespaces = [`--pid=/proc/${holder.pid}/ns/pid_for_children`, `--mount=/proc/${holder.pid}/ns/mnt`];
  const under = ["nsenter", ...namespaces, `--wd=${s.folder}`];
  const shell = (code) => spawnSync("nsenter", [...under.slice(1), "bash", "-c", code], { encoding: "utf8" }).stdout;
  const powerOff = () => holder.kill("SIGKILL") && once(holder, "close");
  return { under, shell, powerOff };
}

test("after a restart the machine's jobs are retried, and whoever has their process ids is left alone", async () => {
  const s = scratch();
  const job = (cluster, retry = undefined) => ({
    cluster,
    retry,
    run: 'echo "$MUSTER_JOB $MUSTER_ATTEMPT" >> "$RAN"; [ "$MUSTER_ATTEMPT" = 2 ] || sleep 600',
  });
  const workflow = (name, clusters, jobs) => JSON.stringify({ name, env: { RAN: s.path("ran") }, clusters, jobs });
  s.write({
    "again.json": workflow("again", { here: {} }, { again: job("here") }),
    "nodes.json": workflow("nodes", { burst }, { once: job("burst", 1) }),
  });
  const first = await boot(s);
  const again = await s.json(["run", "again.json", "--detach"], first);
  const nodes = await s.json(["run", "nodes.json", "--detach"], first);
  await until(() => linesOf(s, "ran").length === 2);
  const pids = first.shell("cd /proc && echo [0-9]*").trim().split(" ").map(Number);
  await first.powerOff();

  // Each stranger leads a session and a process group, so a signal to any of the three would end it.
  const reused = pids.filter((pid) => pid > 5);
  const stranger = `[[ " ${reused.join(" ")} " != *" $BASHPID "* ]] || exec setsid sleep 599`;
  const second = await boot(s, `until (( \${!:-0} >= ${Math.max(...reused)} )); do { ${stranger}; } & done; echo`);
  const strangers = () => second.shell("grep -lsxz '59[9]' /proc/[0-9]*/cmdline").match(/\d+/g).map(Number);
  await until(() => strangers().length === reused.length);

  const ended = (run) => s.json(["status", run.id, "--watch"], second);
  expect((await ended(again)).jobs.again).toMatchObject({ state: "succeeded", attempts: 2 });
  expect((await ended(nodes)).jobs.once).toMatchObject({ state: "failed" });
  expect(await s.json(["nodes"], second)).toEqual([]);
  expect(linesOf(s, "ran").sort()).toEqual(["again 1", "again 2", "once 1"]);
  expect(new Set(strangers())).toEqual(new Set(reused));
  await second.powerOff();
});

test("two runs of one workflow at once keep apart, and cancelling one leaves the other", async () => {
  const s = withWorkflow({
    inputs: { who: {} },
    jobs: {
      write: { run: `echo "$who" > mine; touch "$OUT/$who"; ${waitForGo}` },
      read: { needs: "write", run: 'cat mine >> "$OUT/read"' },
    },
  });
  const start = (who) => s.json(["run", "w.json", "-i", `who=${who}`, "--detach"]);
  const [one, two] = await Promise.all(["one", "two"].map(start));
  await until(() => s.exists("one") && s.exists("two"));
  expect(await s.json(["cancel", one.id])).toMatchObject({ state: "cancelled" });
  s.write({ go: "" });
  expect(await s.json(["status", two.id, "--watch"])).toMatchObject({ state: "succeeded" });
  expect(s.read("read")).toBe("two\n");
});

test("a home that two hosts share serves the first while it has work, and then the second", async () => {
  const s = withWorkflow({ jobs: { a: { run: waitForGo } } });
  const host = (name) => ({
    under: ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', name],
    env: { MUSTER_SOCKET_DIR: join(s.root, name) },
  });
  const [one, two] = [host("login-1"), host("login-2")];
  const refusal = { code: 3, stderr: expect.stringContaining("is held by the stack on login-1") };
  const { id } = await s.json(["run", "w.json", "--detach"], one);
  expect(await s.run(["run", "w.json"], two)).toMatchObject(refusal);
  await s.run(["stack", "stop"], one);
  expect(await s.run(["ls"], two)).toMatchObject(refusal);

  s.write({ go: "" });
  expect(await s.json(["status", id, "--watch"], one)).toMatchObject({ state: "succeeded" });
  // The run's last execution may outlast its report by a moment, and counts as work.
  await until(async () => {
    for (const words of [["ls"], ["stack", "stop"]]) await s.run(words, one);
    return !s.exists(s.musterHome, "host");
  });
  expect(await s.json(["ls"], two)).toMatchObject([{ id, state: "succeeded" }]);
});

test("another user finds nothing of a run's environment, secrets, inputs or logs, on disk or in ps", async () => {
  const mark = `private-${process.pid}`;
  const s = withWorkflow({
    inputs: { word: {} },
    env: { TOKEN: { secret: "token" } },
    jobs: { a: { run: `echo "$word $TOKEN $KEY"; touch "$OUT/started"; ${waitForGo}` } },
  });
  s.write({ "../inputs.yaml": `word: ${mark}`, control: mark });
  chmodSync(s.root, 0o755);
  chmodSync(s.path("../inputs.yaml"), 0o600);
  const env = { MUSTER_SECRET_TOKEN: mark, KEY: mark };
  await s.run(["run", "w.json", "--inputs", "../inputs.yaml", "--detach"], { env });
  await until(() => s.exists("started"));

  const asNobody = (program, args, input = "") =>
    spawnSync(program, args, { uid: 65_534, gid: 65_534, cwd: "/", input, encoding: "utf8" });
  const processes = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const places = [s.root, ...processes.flatMap((pid) => [`/proc/${pid}/cmdline`, `/proc/${pid}/environ`])];
  expect(asNobody("grep", ["-rlsF", "-f", "-", ...places], mark).stdout).toBe(`${s.path("control")}\n`);
  const { socketPath } = await s.json(["stack", "status"]);
  expect(asNobody("curl", ["-s", "--unix-socket", socketPath, "http://muster.localhost/runs"]).status).toBe(7);
});
