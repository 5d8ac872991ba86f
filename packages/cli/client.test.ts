import { execFileSync } from "node:child_process";
import { createHash, createHmac } from "node:crypto";
import { once } from "node:events";
import {
  linkSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { getRuns, getTasks, postCancel, postRun } from "#core/api/runs";
import { ClusterError, ConflictError, InputError, NotFoundError } from "#core/errors";
import { call } from "./client.ts";
import { UnreachableError } from "./failure.ts";
import { localFiles, uploadFiles } from "./files.ts";

const answer = (status, body) => (response) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
const hangUp = (response) => response.destroy();

/** A deployed API on loopback. It gives these replies in turn, and the last one from then on. */
async function serve(...replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ method, url, headers, body: await buffer(request) });
    (replies.length > 1 ? replies.shift() : replies[0])(response, origin);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  vi.stubEnv("MUSTER_API", `${origin}/prod/`);
  return { requests, origin, server };
}

/** Signature Version 4, worked out from a request as the gateway would. */
function signature({ method, url, headers, body }) {
  const sha256 = (data) => createHash("sha256").update(data).digest("hex");
  const [path, query = ""] = url.split("?");
  const [, names] = /SignedHeaders=([^,]+)/.exec(headers.authorization);
  const lines = names.split(";").map((name) => `${name}:${headers[name]}`);
  const canonical = [
    method,
    path.replaceAll("%", "%25"),
    query.split("&").sort().join("&"),
    ...lines,
    "",
    names,
    sha256(body),
  ];
  const scope = [headers["x-amz-date"].slice(0, 8), "eu-west-1", "execute-api", "aws4_request"];
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope.join("/"), sha256(canonical.join("\n"))].join("\n");
  return [...scope, text]
    .reduce((key, part) => createHmac("sha256", key).update(part).digest(), "AWS4secret")
    .toString("hex");
}

beforeEach(() => {
  const settings = { AWS_ACCESS_KEY_ID: "AKIDTEST", AWS_SECRET_ACCESS_KEY: "secret", AWS_REGION: "eu-west-1" };
  for (const name of ["AWS_PROFILE", "AWS_SESSION_TOKEN", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(name, value);
});

afterEach(() => vi.unstubAllEnvs());

describe("a call to a deployed stack", () => {
  test("keeps users' text inside its path segment and query value", async () => {
    const { requests } = await serve(answer(200, { tasks: [] }));
    await call(getTasks, { id: "../a?b", job: "x&limit=1 é", from: undefined });
    expect(requests[0].url).toBe("/prod/runs/..%2Fa%3Fb/tasks?job=x%26limit%3D1%20%C3%A9");
    await expect(call(getTasks, { id: ".." })).rejects.toThrow(InputError);
  });

  test("is signed over what goes on the wire", async () => {
    const { requests } = await serve(answer(200, {}));
    await call(postRun, { workflow: "jobs: é" }, { idempotencyKey: "k" });
    await call(getTasks, { id: "a b", limit: 5, job: "é +" });
    expect(requests.map(({ headers }) => headers.authorization.split("Signature=")[1])).toEqual(
      requests.map(signature),
    );
    expect(requests[0].headers.authorization).toMatch(/Credential=AKIDTEST\/.*SignedHeaders=.*host;idempotency-key/);
  });

  test.each([
    [400, InputError],
    [404, NotFoundError],
    [409, ConflictError],
    [424, ClusterError],
    [403, UnreachableError],
  ])("turns a %i into an error with the stack's message, without trying again", async (status, kind) => {
    const { requests } = await serve(answer(status, { message: "the cause" }));
    const error = await call(getRuns, {}).catch((error) => error);
    expect(error).toBeInstanceOf(kind);
    expect(error.message).toContain("the cause");
    expect(requests).toHaveLength(1);
  });

  test("is sent again with the same key when its reply is lost", async () => {
    const { requests } = await serve(hangUp, answer(503, {}), answer(202, { id: "a" }));
    expect(await call(postRun, { workflow: "" }, { idempotencyKey: "k" })).toEqual({ id: "a" });
    expect(requests.map(({ headers }) => headers["idempotency-key"])).toEqual(["k", "k", "k"]);
  });

  test("is not sent again when it may have taken effect and has no key", async () => {
    const { requests } = await serve(answer(429, {}), hangUp);
    await expect(call(postCancel, { id: "a" })).rejects.toThrow(UnreachableError);
    expect(requests).toHaveLength(2);
  });

  test("goes through https_proxy", async () => {
    const { origin, server } = await serve(hangUp);
    const tunnels = [];
    server.on("connect", ({ url }, socket) => {
      tunnels.push(url);
      socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    });
    for (const name of ["https_proxy", "npm_config_https_proxy"]) vi.stubEnv(name, origin);
    for (const name of ["npm_config_no_proxy", "npm_config_noproxy"]) vi.stubEnv(name, undefined);
    vi.stubEnv("MUSTER_API", origin.replace("http:", "https:"));
    await expect(call(getRuns, {})).rejects.toThrow("407");
    expect(tunnels).toEqual([new URL(origin).host]);
  });

  test("is refused when the URL is not a secure one", async () => {
    vi.stubEnv("MUSTER_API", "ftp://127.0.0.1");
    await expect(call(getRuns, {})).rejects.toThrow("must be an https:// URL");
  });
});

describe("a workflow's files", () => {
  const planOf = (files, ...scripts) => ({
    clusters: { a: { files } },
    jobs: scripts.map((script) => ({ body: { script } })),
  });
  let root = "";
  beforeEach(() => {
    root = mkdtempSync(join(tmpdir(), "muster-files-"));
    mkdirSync(join(root, "data/empty"), { recursive: true });
    writeFileSync(join(root, "data/.a"), "abc", { mode: 0o600 });
    return () => rmSync(root, { recursive: true });
  });

  test("arrive with their modes and digests, and links as copies", async () => {
    symlinkSync(".a", join(root, "data/soft"));
    linkSync(join(root, "data/.a"), join(root, "data/hard"));
    writeFileSync(join(root, "@job.sh"), "abc", { mode: 0o700 });
    const signing = (response, origin) => answer(200, { archive: "key", url: `${origin}/put` })(response);
    const { requests } = await serve(signing, hangUp, answer(200, {}));
    const upload = await uploadFiles(planOf(["data", "data/.a"], "@job.sh", "/on/the/cluster.sh", "made.sh"), root);
    const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    const digests = { "data/.a": abc, "data/soft": abc, "data/hard": abc, "@job.sh": abc };
    expect(upload).toEqual({ archive: "key", digests });
    const out = join(root, "out");
    mkdirSync(out);
    execFileSync("tar", ["-xpf", "-", "-C", out], { input: requests[2].body });
    const members = Object.keys(digests).map((path) => lstatSync(join(out, path)));
    expect(members.map(({ mode, nlink }) => `${mode.toString(8)} ${nlink}`)).toEqual([
      ...Array(3).fill("100600 1"),
      "100700 1",
    ]);
    expect(readdirSync(join(out, "data/empty"))).toEqual([]);
    expect(requests[2].headers).not.toHaveProperty("authorization");
  });

  test("may be named by a glob, which must match", () => {
    const paths = localFiles(planOf(["da*"]), root).map(([path]) => path);
    expect(paths).toEqual(["data", "data/.a", "data/empty"]);
    expect(() => localFiles(planOf(["*.csv"]), root)).toThrow(/there is no .*\*\.csv/);
  });

  test.each([
    ["is a broken link", () => symlinkSync("gone", join(root, "data/x")), /there is no .*data\/x/],
    [
      "links to its own parent",
      () => symlinkSync(".", join(root, "data/x")),
      /data\/x links to a folder that holds it/,
    ],
    ["is too large", () => truncateSync(join(root, "data/.a"), 2 ** 32), /more than 1024 MiB/],
  ])("are refused when one %s", (_, spoil, message) => {
    spoil();
    expect(() => localFiles(planOf(["data"]), root)).toThrow(message);
  });
});
