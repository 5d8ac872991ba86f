import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Scratch, until } from "#test/support/muster";

const folder = new Scratch();
let url: URL;

beforeAll(async () => {
  const { stdout } = folder.start(["ui", "--json"]);
  url = new URL(await until(() => JSON.parse(stdout()).url));
});
afterAll(() => folder.dispose());

/** Every request goes to the server that this file started, whatever its Host header says. */
async function send(method: string, path: string, headers = {}, body?: string) {
  const [response] = await once(
    request({ host: url.hostname, port: url.port, method, path, headers }).end(body),
    "response",
  );
  return { status: response.statusCode, body: await text(response), headers: response.headers };
}

const ask = (name: string, headers = {}, body = "{}") =>
  send("POST", `/api/${name}`, { authorization: `Bearer ${url.searchParams.get("token")}`, ...headers }, body);

test("the printed address is on loopback, and opens a page that cannot be framed or cached", async () => {
  expect(url.hostname).toBe("127.0.0.1");
  expect(await send("GET", `/${url.search}`)).toMatchObject({
    status: 200,
    headers: { "x-frame-options": "DENY", "cache-control": "no-store" },
  });
  expect(await ask("runs", { origin: url.origin })).toMatchObject({ status: 200, body: "[]" });
});

test("nothing is served without the token", async () => {
  expect(await send("GET", "/")).toMatchObject({ status: 401, body: expect.stringContaining("muster ui printed") });
  expect((await send("POST", "/api/runs")).status).toBe(401);
  for (const token of ["", "0".repeat(32), "é".repeat(32)]) {
    expect((await ask("runs", { authorization: `Bearer ${token}` })).status).toBe(401);
  }
});

test("another Host or Origin is refused even with the token, but a tunnel's port is not", async () => {
  for (const host of ["example.com", "localhost.example.com"]) expect((await ask("runs", { host })).status).toBe(403);
  for (const origin of ["http://example.com", "http://127.0.0.1:1", "null"]) {
    expect((await ask("runs", { origin })).status).toBe(403);
  }
  expect((await ask("runs", { host: "localhost:8040", origin: "http://localhost:8040" })).status).toBe(200);
});

test("only the page's own calls reach the stack, and bad ones are explained", async () => {
  for (const name of ["uploads", "constructor", "../runs"]) expect((await ask(name)).status).toBe(404);
  expect((await ask("run", {}, "{")).status).toBe(400);
  expect(await ask("run")).toMatchObject({ status: 400, body: expect.stringContaining("at id") });
  expect(await ask("run", {}, '{"id":"nonesuch"}')).toMatchObject({
    status: 400,
    body: expect.stringContaining("nonesuch"),
  });
});

test("a port that is taken or impossible is bad input", async () => {
  for (const port of [url.port, "70000"]) {
    expect(await folder.run(["ui", "--port", port])).toMatchObject({ code: 2, stderr: expect.stringContaining(port) });
  }
});
