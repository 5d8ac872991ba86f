import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { redeem } from "#core/api/tickets";
import { application } from "#local/application";
import { serve } from "#local/server";
import { scratch, until } from "#test/support/muster";
import { testStack } from "#test/support/stack";

const [key, password] = ["kEy-7f3a91c2e8b04d65", "paSs-90ce14b7a2f8d3"];

/** Stands in for a registry that wants a login, and for the runtime. It is as careless with the password as can be. */
const apptainer = `#!/bin/bash
if [[ $1 == pull ]]; then
  echo "Logging in with $APPTAINER_DOCKER_PASSWORD"
  echo "$APPTAINER_DOCKER_USERNAME $APPTAINER_DOCKER_PASSWORD" >"$HOME/login"; : >"$3"; exit
fi
shift 7; exec "$@"`;

const workflow = `
env: { KEY: { secret: solver/key } }
jobs:
  careless:
    bootstrap: echo "$KEY"; stat -c %a .muster/secrets/local .muster/secrets/local/* > "$HOME/modes"
    run: set -x; printf %s "$KEY" > "$HOME/seen"; env; echo "refused $KEY" >&2; exit 3
    revert: echo "giving back $KEY"; exit 1
  contained:
    container: { image: "docker://registry.example.edu/solver", auth: { secret: registry } }
    run: "true"
`;

function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** A text, and all that lies in it as base64 or gzip, at any depth. */
function* layers(bytes) {
  const text = ((bytes[0] === 0x1f && attempt(() => gunzipSync(bytes))) || bytes).toString("latin1");
  yield text;
  for (const [run] of text.matchAll(/[\w+/]{24,}/g)) yield* layers(Buffer.from(run, "base64"));
}

const leaks = (text) => [...layers(Buffer.from(text))].some((one) => one.includes(key) || one.includes(password));

const pathsUnder = (folder) => fs.readdirSync(folder, { recursive: true }).map((path) => join(folder, path));

test("a secret reaches its job, and no table row, command, event, execution, object, log or view", async () => {
  const s = scratch({ "bin/apptainer": apptainer });
  const variables = [`MUSTER_SECRET_SOLVER_KEY=${key}`, `MUSTER_SECRET_REGISTRY=robot:${password}`, `HOME=${s.home}`];
  const environment = join(s.musterHome, "environments", "shell");
  s.write({ [environment]: [...variables, `PATH=${s.path("bin")}:${process.env.PATH}`, ""].join("\0") });

  // An execution's history is the events and results of its functions.
  const seen = [];
  const load = async (name) => {
    const handler = await application.load(name);
    return async (event, context) => {
      const result = await handler(event, context);
      seen.push([name, JSON.stringify([event, result])]);
      return result;
    };
  };
  const intercept = async ({ service, operation, input }, perform) => {
    seen.push([`${service}:${operation}`, JSON.stringify(input)]);
    const reply = await perform();
    if (operation === "GetCommandInvocation") seen.push(["reply", reply.body]);
    return reply;
  };
  const socketPath = join(s.root, "socket");
  const stack = testStack({ ...application, load }, { home: s.musterHome, socketPath, intercept });
  const server = createServer((request, response) => serve(stack, s.musterHome, request, response));
  onTestFinished(() => void server.close());
  await once(server.listen(socketPath), "listening");
  const api = async (url, body?) =>
    JSON.parse((await stack.request({ method: body ? "POST" : "GET", url, body: JSON.stringify(body) })).body);

  const { id } = await api("/runs", { workflow, environment });
  const run = await until(async () => [await api(`/runs/${id}`)].find(({ state }) => state !== "running"));
  const tail = (job) =>
    redeem((ticket = "") => api(`/runs/${id}/log?job=${job}&stream=stderr&tail=999&ticket=${ticket}`));

  expect(s.read(s.home, "seen")).toBe(key);
  expect(s.read(s.home, "login")).toBe(`robot ${password}\n`);
  expect(s.read(s.home, "modes")).toBe("700\n600\n600\n");
  expect(run.jobs.careless.logTail).toContain("refused ***");
  expect(run.clusters.local.message).toContain("giving back ***");
  expect((await tail("careless")).text).toContain("refused ***");
  expect((await tail("contained")).text).toBe("Logging in with ***\n");

  await until(() => !fs.existsSync(environment));
  for (const path of [s.musterHome, run.clusters.local.workdir].flatMap(pathsUnder))
    seen.push([path, attempt(() => fs.readFileSync(path)) ?? ""]);
  const places = seen.map(([place]) => place);
  expect(places).toEqual(
    expect.arrayContaining([
      "dynamodb:UpdateItem",
      "ssm:SendCommand",
      "events:PutEvents",
      "reply",
      expect.stringMatching(/\.err$/),
    ]),
  );
  expect(leaks(Buffer.from(`export KEY=${key}`).toString("base64"))).toBe(true);
  expect(seen.filter(([, text]) => leaks(text)).map(([place]) => place)).toEqual([]);
});

test("a run with a missing secret is refused before anything runs, with the variable to set", async () => {
  const s = scratch({ "w.yaml": workflow });
  const { code, stderr } = await s.run(["run", "w.yaml"], { env: { MUSTER_SECRET_REGISTRY: "" } });
  expect(code).toBe(2);
  expect(stderr).toMatch(/solver\/key has no value. Set MUSTER_SECRET_SOLVER_KEY.*\n.*Set MUSTER_SECRET_REGISTRY/);
  expect(fs.readdirSync(join(s.musterHome, "environments"))).toEqual([]);
  expect(await s.json(["ls"])).toEqual([]);
  expect(await s.json(["run", "w.yaml", "--simulate"])).toMatchObject({ state: "succeeded" });
});

test("a cluster that closes leaves the secrets of another in the same folder, and members' own logs are masked", async () => {
  const s = scratch({
    "w.yaml": `
env: { KEY: { secret: key } }
clusters: { early: {}, late: {} }
jobs:
  a: { cluster: early, run: "true" }
  b: { cluster: late, run: "until [ -e .muster/1.early/closed -a ! -e .muster/secrets/early ]; do sleep 0.05; done" }
  c: { cluster: late, needs: [b], roles: { only: { run: 'echo "$KEY"; echo "!$KEY" >&2' } } }`,
  });
  const { id, state } = await s.json(["run", "w.yaml"], { env: { MUSTER_SECRET_KEY: key } });
  expect(state).toBe("succeeded");
  const logs = async (...args) => (await s.run(["logs", id, "c", ...args])).stdout;
  const ways = [[], ["--member", "only"], ["--member", "only:0", "--stderr"]];
  expect(await Promise.all(ways.map((way) => logs(...way)))).toEqual(["***\n", "***\n", "!***\n"]);
  expect((await s.run(["clean", id])).stdout).toMatch(/^Removed \S+ on (early|late)\.\n$/);
});
