import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { clientConfig } from "#local/clients";
import { settings } from "#local/settings";
import { Stage } from "#services/stage";
import { scratch, until } from "#test/support/muster";
import { servedStack } from "#test/support/served";
import { handler } from "../../functions/run/notify.ts";

/** `statuses` are what each path answers in turn, before it answers 200. */
async function webhooks(statuses = {}) {
  const heard = [];
  const server = createServer(async (request, response) => {
    heard.push({ path: request.url, body: await json(request) });
    response.writeHead(statuses[request.url]?.shift() ?? 200).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { heard, url: `http://127.0.0.1:${server.address().port}` };
}

test("webhooks hear how a run ended, though one is busy at first and another is gone", async () => {
  const { heard, url } = await webhooks({ "/busy": [503], "/gone-password": [404] });
  const place = scratch({
    "wing.yaml": `
notify: [${url}/busy, { secret: chat }, { secret: old }]
jobs: { mesh: { run: echo private; exit 3 } }`,
  });
  const env = { MUSTER_SECRET_CHAT: `${url}/chat\n`, MUSTER_SECRET_OLD: `${url}/gone-password` };
  const { id } = await place.json(["run", "wing.yaml"], { env });

  await until(() => readdirSync(place.path(place.musterHome, "environments")).length === 0);
  expect(heard.map(({ path }) => path).sort()).toEqual(["/busy", "/busy", "/chat", "/gone-password"]);
  expect(heard[0].body.run).toMatchObject({ id, name: "wing", state: "failed" });
  expect(heard[0].body.text).toMatch(new RegExp(`^wing failed after .+ \\(run ${id}\\)\nmesh failed: exit code 3$`));
  await until(() => place.stackLog().includes("answered 404"));
  expect(place.stackLog()).not.toContain("gone-password");
});

test("a repeated event calls no webhook twice, and a deployed stack calls no private address", async () => {
  const { heard, url } = await webhooks();
  const held = [];
  const courier = (event, deliver) => (event.source === "muster" ? held.push(event) : deliver());
  const { api, clusters, invoke, network } = await servedStack({ courier });
  await api("POST", "/runs", { workflow: { notify: [url], clusters, jobs: { one: { run: "true" } } } });
  const event = await until(() => held.find(({ detail }) => detail.notifies && detail.state === "succeeded"));

  const deployed = { ...settings, allowed: { buckets: [], networks: [] } };
  const stage = new Stage(deployed, clientConfig(network, "run/notify", new AbortController().signal));
  await expect(handler(event, { stage })).rejects.toThrow("127.0.0.1 is no public address");
  expect(heard).toEqual([]);

  await invoke("run/notify", event);
  await invoke("run/notify", event);
  expect(heard).toHaveLength(1);
});
