import { afterEach, expect, test, vi } from "vitest";
import { applicationOf, testStack } from "#test/support/stack";
import { settings, user } from "./settings.ts";

afterEach(() => vi.useRealTimers());

function gateway() {
  const echo = (which) => async (event) => ({ statusCode: 200, body: JSON.stringify({ which, ...event }) });
  const handlers = { "api/one": echo("one"), "api/latest": echo("latest") };
  const routes = [
    { route: { method: "POST", path: "/runs/{id}" }, function: "api/one" },
    { route: { method: "POST", path: "/runs/latest" }, function: "api/latest" },
  ];
  const { request } = testStack(applicationOf({ handlers, routes }));
  return (url, rest) => request({ method: "POST", url, ...rest });
}

test("a request reaches its route's function as payload 2.0", async () => {
  const reply = await gateway()("/runs/a%2Fb?job=x&job=y", { headers: { "Idempotency-Key": "k" }, body: "{}" });
  expect(JSON.parse(reply.body)).toMatchObject({
    routeKey: "POST /runs/{id}",
    pathParameters: { id: "a/b" },
    queryStringParameters: { job: "x,y" },
    headers: { "idempotency-key": "k" },
    requestContext: { authorizer: { iam: { userArn: user } } },
    body: "{}",
  });
});

test("the gateway prefers the exact route, and refuses unknown routes and large bodies", async () => {
  const post = gateway();
  expect(JSON.parse((await post("/runs/latest")).body).which).toBe("latest");
  expect((await post("/runs/a/b")).status).toBe(404);
  expect((await post("/runs/a", { body: "x".repeat(6 * 1024 * 1024) })).status).toBe(413);
});

test("an event goes to the rules that match it, as often as the courier delivers it", async () => {
  const seen = [];
  const pattern = { source: ["aws.ssm"], detail: { name: ["${document}"], id: [{ prefix: "i-" }] } };
  const application = applicationOf({
    handlers: { "test/note": async (event) => seen.push(event.detail.id) },
    rules: [{ name: "rule", pattern, target: { function: "test/note" } }],
  });
  const { emit } = testStack(application, { courier: (_event, deliver) => [deliver(), deliver()] });
  for (const detail of [
    {},
    { name: "other", id: "i-1" },
    { name: settings.document, id: "mi-2" },
    { name: settings.document, id: "i-3" },
  ]) {
    emit({ source: "aws.ssm", "detail-type": "Test", detail });
  }
  await expect.poll(() => seen).toEqual(["i-3", "i-3"]);
});

test("the schedule fires at the start and then every minute", async () => {
  vi.useFakeTimers();
  const tick = vi.fn(async () => {});
  testStack(applicationOf({ handlers: { "test/tick": tick }, everyMinute: ["test/tick"] }));
  await vi.advanceTimersByTimeAsync(150_000);
  expect(tick).toHaveBeenCalledTimes(3);
});
