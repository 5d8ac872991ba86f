import { once } from "node:events";
import { createServer, request } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { isAlive, Scratch, until } from "#test/support/muster";

const muster = new Scratch({
  "good/workflow.yaml": `
name: good
inputs: { word: hello, other: one }
files: [data]
jobs:
  greet:
    sweep: angles.csv
    run: data/say.sh "$word $other $angle $FROM_SHELL" > "$angle.txt"
`,
  "good/angles.csv": "angle\n007\n2.50\n",
  "good/data/say.sh": '#!/bin/sh\necho "$1"\n',
  "inputs.yaml": "word: filed\nother: two\n",
  "bad.yaml": String.raw`
jobs:
  broken:
    run: printf '\033]0;title\007\033[2Jthe cause\010\n' >&2; exit 3
  after:
    needs: [broken]
    run: "true"
`,
  "slow.yaml": `
jobs:
  wait:
    run: echo $$ > "$HOME/$MUSTER_RUN"; until [ -e "$HOME/$MUSTER_RUN.go" ]; do sleep 0.05; done
  after:
    needs: [wait]
    run: "true"
`,
  "typo.yaml": "jobs:\n  a:\n    run: echo\n    neds: [b]\n",
  "missing.yaml": "files: [gone.txt]\njobs: { a: { run: echo } }\n",
  "latin.yaml": Buffer.from("jobs: { a: { run: echo é } }", "latin1"),
});

afterAll(() => muster.dispose());

async function startSlow() {
  const following = muster.start(["run", "slow.yaml"]);
  const [, id] = await until(() => /Run (\S+) of slow[\s\S]*wait running/.exec(following.stderr()));
  const pid = await until(() => Number(muster.read(muster.home, id)));
  return { following, id, pid };
}

describe("before any run", () => {
  test("validate counts a sound workflow without starting the stack", async () => {
    const { code, stdout } = await muster.run(["validate", "good/workflow.yaml"]);
    expect([code, stdout]).toEqual([0, "good/workflow.yaml is valid: 1 job, 2 tasks, 1 cluster.\n"]);
    expect(await muster.json(["stack", "status"])).toMatchObject({ running: false });
  });

  test.each([
    ["validate missing.yaml", "there is no gone.txt"],
    ["validate latin.yaml", "latin.yaml is not UTF-8"],
    ["validate /dev/zero", "larger than the limit of 4 MiB"],
    ["validate nowhere.yaml", "Cannot read nowhere.yaml: no such file"],
    ["validate slow.yaml -i word", "key=value"],
    ["stauts", "Did you mean status?"],
    ["status", "There are no runs yet"],
  ])("muster %s exits 2 and says why", async (words, cause) => {
    const { code, stdout, stderr } = await muster.run(words.split(" "));
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toContain(cause);
  });

  test("with --json a refusal is data too", async () => {
    const { error } = await muster.json(["run", "typo.yaml"]);
    expect(error).toMatchObject({ exitCode: 2, problems: [{ file: "typo.yaml", line: 4, column: 5 }] });
  });
});

describe("a run", () => {
  test("gets its inputs, files and the shell's environment, and is found again by a prefix", async () => {
    const args = ["run", "good/workflow.yaml", "--inputs", "inputs.yaml", "-i", "word=a=b"];
    const { code, stdout } = await muster.run(args, { env: { FROM_SHELL: "mine" } });
    expect(code).toBe(0);
    const [, folder] = /^Folder: (.+)$/m.exec(stdout);
    expect(muster.read(folder, "2.50.txt")).toBe("a=b two 2.50 mine\n");
    const [{ id }] = await muster.json(["ls"]);
    const tasks = await muster.json(["status", id.slice(0, -1), "--job", "greet"]);
    expect(tasks.map(({ values, state }) => `${values.angle} ${state}`)).toEqual(["007 succeeded", "2.50 succeeded"]);
  });

  test("that fails ends with the job, the cause, the log without its control characters, and the way on", async () => {
    const { code, stdout, stderr } = await muster.run(["run", "bad.yaml"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /after +skipped[\s\S]*Job broken failed: .*code 3[\s\S]*the cause[\s\S]*Folder: .*\n.*muster resume/,
    );
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
    expect((await muster.json(["status"])).jobs.broken).toMatchObject({ reason: "exit", exitCode: 3, attempts: 1 });
  });

  test("that fails on provisioned nodes skips the dependants, finishes the rest and leaves no node", async () => {
    const clusters = { burst: { provision: { count: 1, instance_type: "c7i.large" } } };
    const jobs = { broken: { run: "false" }, after: { needs: "broken", run: "true" }, other: { run: "true" } };
    muster.write({ "nodes.json": JSON.stringify({ clusters, jobs }) });
    expect(await muster.run(["run", "nodes.json", "--json"])).toMatchObject({
      code: 1,
      json: { jobs: { broken: { state: "failed" }, after: { state: "skipped" }, other: { state: "succeeded" } } },
    });
    expect(await muster.json(["nodes"])).toEqual([]);
  });

  test("of 20 short jobs in a chain takes no round trip for each", async () => {
    const job = (n) => [`j${n}`, { run: "true", needs: n ? [`j${n - 1}`] : [] }];
    const jobs = Object.fromEntries(Array.from({ length: 20 }, (_, n) => job(n)));
    muster.write({ "chain.json": JSON.stringify({ jobs }) });
    const commands = async () => (await muster.json(["stack", "status"])).counters?.commands ?? 0;
    const before = await commands();
    expect(await muster.json(["run", "chain.json"])).toMatchObject({ state: "succeeded" });
    expect((await commands()) - before).toBeLessThan(20);
  });

  test("goes on after Ctrl-C, says why a job waits, and has no process left once cancel returns", async () => {
    const { following, id, pid } = await startSlow();
    following.child.kill("SIGINT");
    const { code, stderr } = await following.ended;
    expect(code).toBe(130);
    expect(stderr).toContain(`muster cancel ${id}`);
    expect((await muster.run(["status"])).stdout).toMatch(/after +\w+ +Waiting for wait/);
    expect(await muster.run(["cancel", id])).toMatchObject({ code: 0, stdout: `Run ${id} is cancelled.\n` });
    expect(isAlive(pid)).toBe(false);
  });

  test("is followed to its end although the stack is killed", async () => {
    const { following, id } = await startSlow();
    await muster.killStack();
    muster.write({ [muster.path(muster.home, `${id}.go`)]: "" });
    expect(await following.ended).toMatchObject({ code: 0 });
  });

  test("may have a table, and a page of tasks, larger than the 6 MB that Lambda carries", async () => {
    const rows = Array.from({ length: 70 }, (_, row) => `${row}${"ACGT".repeat(25_000)}`);
    muster.write({
      "reads.csv": `read\n${rows.join("\n")}`,
      "wide.yaml": "jobs: { a: { run: echo, sweep: reads.csv } }",
    });
    const run = await muster.json(["run", "wide.yaml", "--simulate"]);
    expect(run).toMatchObject({ state: "succeeded", simulated: true });
    const tasks = await muster.json(["status", run.id, "--job", "a"]);
    expect(tasks.map(({ values }) => values.read)).toEqual(rows);
  });

  test("is listed quietly into a pipe that has closed", async () => {
    const { child, ended } = muster.start(["ls"]);
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: "" });
  });
});

describe("the API", () => {
  let socketPath = "";
  beforeAll(async () => {
    await muster.run(["ls"]);
    ({ socketPath } = await muster.json(["stack", "status"]));
  });

  async function api(method, path, body = undefined, headers = {}) {
    const outgoing = request({ socketPath, method, path, headers }).end(body);
    const [response] = await once(outgoing, "response");
    return { status: response.statusCode, body: await json(response) };
  }

  const submission = (sweep) =>
    JSON.stringify({ workflow: { jobs: { a: { run: "true" }, b: { run: "true", sweep } } } });

  test("starts one run for one key, pages its tasks, and answers null while nothing has changed", async () => {
    const post = (sweep) => api("POST", "/runs", submission(sweep), { "idempotency-key": "once" });
    const [first, second] = await Promise.all([post(3), post(3)]);
    expect([first.status, second.status, second.body.id]).toEqual([202, 202, first.body.id]);
    expect((await post(4)).status).toBe(409);

    const path = `/runs/${first.body.id}`;
    const page = async (query) => (await api("GET", `${path}/tasks?job=b&limit=2${query}`)).body;
    expect(await page("")).toMatchObject({ tasks: [{ job: "b", index: 0 }, { index: 1 }], next: 2 });
    expect(await page("&from=2")).toEqual({ tasks: [expect.objectContaining({ index: 2 })] });

    const { version } = await muster.json(["status", first.body.id, "--watch"]);
    expect((await api("GET", `${path}?since=${version}`)).body).toBeNull();
    expect((await api("GET", `${path}?since=${version - 1}`)).body.state).toBe("succeeded");
  });

  test.each([
    ["POST", "/runs", "[]", 400, "JSON object"],
    ["POST", "/runs", '{"workflow":"jobs: {}","imputs":{}}', 400, "imputs"],
    ["GET", "/runs?limit=many", undefined, 400, "limit"],
    ["GET", "/runs/no-such-run", undefined, 404, "no-such-run"],
  ])("refuses %s %s %s with %i", async (method, path, body, status, cause) => {
    expect(await api(method, path, body)).toEqual({ status, body: { message: expect.stringContaining(cause) } });
  });

  test("behind --api gets signed requests and none of the shell's environment", async () => {
    const seen = [];
    const gateway = createServer(async (incoming, response) => {
      seen.push({ headers: incoming.headers, body: await json(incoming) });
      response.writeHead(403, { "content-type": "application/json" }).end('{"message":"Forbidden"}');
    }).listen(0, "127.0.0.1");
    onTestFinished(() => gateway.close());
    await once(gateway, "listening");
    const env = { AWS_ACCESS_KEY_ID: "AKIDTEST", AWS_SECRET_ACCESS_KEY: "secret", AWS_REGION: "eu-west-1" };
    const url = `http://127.0.0.1:${gateway.address().port}`;
    const { code, stderr } = await muster.run(["run", "slow.yaml", "--api", url], { env });
    expect([code, stderr]).toEqual([3, expect.stringMatching(/^The stack answered 403: Forbidden/)]);
    expect(seen[0].headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=AKIDTEST/);
    expect(Object.keys(seen[0].body).sort()).toEqual(["filename", "inputs", "tables", "workflow"]);
  });
});
