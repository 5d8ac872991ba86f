import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { compile } from "#core/workflow/compile";
import { isAlive, scratch, until } from "#test/support/muster";
import { jobHelpers, jobScript } from "./job-script.ts";

const awkward = "a 'b' \"c\" $(touch pwned) `touch pwned` \\ * é\nsecond line\n";

/** Starts a job's script as the engine does. */
function start(job, { cluster = {}, inputs = {}, files = {}, env = {} } = {}) {
  const { plan } = compile({ workflow: { inputs, clusters: { here: cluster }, jobs: { work: job } } });
  const helpers = Object.entries(jobHelpers(plan, plan.clusters.here)).map(([name, code]) => [
    `.muster/bin/${name}`,
    code,
  ]);
  const folder = scratch({ ...Object.fromEntries(helpers), "job.sh": jobScript(plan, plan.jobs[0]), ...files });
  const variables = { ...folder.env, MUSTER_WORKDIR: folder.folder, MUSTER_TASK_FILES: folder.path("task"), ...env };
  const stdio = ["ignore", "pipe", "pipe"];
  const child = spawn("bash", [folder.path("job.sh")], { cwd: folder.folder, env: variables, stdio, detached: true });
  const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]).then(
    ([[code], stdout, stderr]) => {
      const setup = folder.exists("task.setup") ? folder.read("task.setup") : undefined;
      return { code, stdout, stderr, setup, folder };
    },
  );
  return { child, folder, ended };
}

const run = (...args) => start(...args).ended;

test("a plain job gets its values as text, and needs no other file", async () => {
  const job = { env: { NOTE: awkward }, resources: { cpus: 2 }, run: 'printf %s "$mesh$NOTE$MUSTER_JOB $MUSTER_CPUS"' };
  const { stdout, folder } = await run(job, { inputs: { mesh: awkward } });
  expect(stdout).toBe(`${awkward}${awkward}work 2`);
  expect(readdirSync(folder.folder)).toEqual(["job.sh"]);
});

test("a failure in a pipe ends the job with its exit code", async () => {
  expect(await run({ run: "(exit 3) | cat\necho after" })).toMatchObject({ code: 3, stdout: "", setup: undefined });
});

test("a script runs under its own interpreter with its arguments, executable or not", async () => {
  const files = {
    "own one.js": Buffer.from(`#!${process.execPath}\nconsole.log(JSON.stringify(process.argv.slice(2)))`),
  };
  const { stdout } = await run({ script: "own one.js", args: [awkward, ""] }, { files });
  expect(JSON.parse(stdout)).toEqual([awkward, ""]);
  expect((await run({ script: "gone.sh" })).setup).toContain("gone.sh is not in the run's folder");
});

test("a script with Windows line ends is refused by name", async () => {
  const { setup } = await run({ script: "dos.sh" }, { files: { "dos.sh": "#!/bin/bash\r\ntrue\r\n" } });
  expect(setup).toContain("dos.sh has Windows line ends");
});

describe("setup", () => {
  const files = {
    "../home/.bash_profile":
      'false; PATH=/bin; cd /; module() { [[ $2 == gcc ]] && CC=gcc || echo "ERROR: no $2" >&2; }',
  };

  test("hands on what it declares, and its failure is not the job's", async () => {
    const job = { run: 'echo "$A"; exit 5' };
    expect(await run(job, { cluster: { setup: "declare A=1" } })).toMatchObject({
      code: 5,
      stdout: "1\n",
      setup: undefined,
    });
    const failed = await run(job, { cluster: { setup: "(exit 4)\ntrue" } });
    expect(failed).toMatchObject({ code: 4, stdout: "", setup: expect.stringContaining("exit code 4") });
  });

  test("finds the module command that only a login shell has", async () => {
    const { stdout, folder } = await run({ modules: ["gcc"], run: 'echo "$CC $PWD $PATH"' }, { files });
    expect(stdout).toContain(`gcc ${folder.folder} ${process.env.PATH}`);
  });

  test("fails on a module that does not load, even where module exits 0", async () => {
    expect(await run({ modules: ["nope"], run: "echo ran" }, { files })).toMatchObject({
      code: 1,
      stdout: "",
      setup: expect.stringContaining("Cannot load the module nope"),
    });
  });
});

describe("secrets", () => {
  const key = "{\n  first+line[0] \\1 $x/&\r\n  second-line\n}\n";
  const files = {
    ".muster/secrets/here/key": key,
    ".muster/secrets/here/short": "s3cr.t",
    ".muster/secrets/here/long": "s3cr.t-and-more",
  };
  const env = { KEY: { secret: "key" }, SHORT: { secret: "short" }, LONG: { secret: "long" } };

  test("reach the job whole and its logs masked, with the rest of the output and the exit code kept", async () => {
    const code = 'printf %s "$KEY" | tee seen; echo "$LONG s3crxt" >&2; seq 50000; printf "a${SHORT}z\\0"; exit 7';
    const { folder, ...ended } = await run({ env, run: code }, { files });
    const numbers = Array.from({ length: 50_000 }, (_, n) => `${n + 1}\n`).join("");
    expect(ended).toEqual({ code: 7, stdout: `{\n  ***\r\n  ***\n}\n${numbers}a***z\0`, stderr: "*** s3crxt\n" });
    expect(folder.read("seen")).toBe(key);
  });

  test("keep a job's last words when it is told to stop", async () => {
    const code = "trap 'echo \"saved $SHORT\"; exit 9' TERM; touch ready; sleep 600 & wait";
    const { child, folder, ended } = start({ env, run: code }, { files });
    await until(() => folder.exists("ready"));
    process.kill(-child.pid, "SIGTERM");
    expect(await ended).toMatchObject({ code: 9, stdout: "saved ***\n" });
  });

  test("that are missing fail the setup", async () => {
    expect(await run({ env, run: "echo ran" })).toMatchObject({
      code: 1,
      stdout: "",
      setup: expect.stringContaining("secret key"),
    });
  });
});

describe("roles", () => {
  const env = { MUSTER_SLOTS: "localhost/1/ localhost/1/0 localhost/1/1,2" };
  const server = { run: "echo $$ >pid; exec sleep 600", ports: { data: 2 } };
  const served = "until [[ -s pid ]]; do sleep 0.05; done";

  test("know each other, and end by min_succeeded", async () => {
    const report =
      'echo "$RANK/$WORLD_SIZE $MUSTER_ROLE $MUSTER_ROLE_INDEX [$CUDA_VISIBLE_DEVICES] $MUSTER_HOSTS_worker"';
    const ports = 'echo -n "$MASTER_PORT,$MUSTER_PORTS_server_0_data" >ports';
    const worker = { count: 2, min_succeeded: 2, run: `${served}; ${report}; ${ports}` };
    const { code, stdout, folder } = await run({ roles: { server, worker } }, { env });
    expect(code).toBe(0);
    expect(stdout.trim().split("\n").sort()).toEqual([
      "1/3 worker 0 [0] localhost,localhost",
      "2/3 worker 1 [1,2] localhost,localhost",
    ]);
    expect(isAlive(Number(folder.read("pid")))).toBe(false);
    const claimed = folder.read("ports").split(",");
    expect(new Set(claimed).size).toBe(3);
    expect(claimed.filter((port) => existsSync(`/tmp/muster-port-${port}`))).toEqual([]);
  });

  test("bear failures below min_failed, and fail with a member's exit code at it", async () => {
    const worker = { count: 2, min_failed: 2, run: "exit $((MUSTER_ROLE_INDEX * 6))" };
    expect((await run({ roles: { server: { run: "true" }, worker } }, { env })).code).toBe(0);
    expect(await run({ roles: { server, worker: { ...worker, run: "exit 6" } } }, { env })).toMatchObject({
      code: 6,
      stderr: expect.stringMatching(/^A member of the role worker .* exit code 6.\n$/),
    });
  });

  test("leave nothing running when the job is killed", async () => {
    const { child, folder } = start({ roles: { server } }, { env });
    const pid = await until(() => Number(folder.read("pid")));
    process.kill(-child.pid, "SIGKILL");
    await until(() => !isAlive(pid));
  });
});
