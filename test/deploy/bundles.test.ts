import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { CreateBucketCommand, GetObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { runIdOfExecution } from "#services/run-ids";
import { until } from "#test/support/muster";
import { topology } from "#topology/index";
import { bundledStack, node24 } from "./bundled.ts";
import { deployment } from "./deployment.ts";
import { startMoto } from "./moto.ts";

const names = Object.keys(topology.functions);
const moto = await startMoto();
afterAll(moto.stop);

const timedLoad = `const [cpu, start] = [process.cpuUsage(), performance.now()];
  const { handler } = await import(process.argv[1]);
  const { user, system } = process.cpuUsage(cpu);
  console.log(JSON.stringify([process.version, typeof handler, performance.now() - start, (user + system) / 1000]));`;

test("every bundle loads by itself on Node 24", () => {
  const { bundles } = deployment("production");
  const times = names.map((name) => {
    const printed = execFileSync(node24, ["--input-type=module", "-e", timedLoad, `${bundles}/${name}/index.mjs`], {
      env: {},
    });
    const [version, handler, wall, cpu] = JSON.parse(printed);
    expect([version.split(".")[0], handler], name).toEqual(["v24", "function"]);
    return { name, wall: Math.round(wall), cpu: Math.round(cpu) };
  });
  times.sort((a, b) => a.cpu - b.cpu);
  const line = ({ name, wall, cpu }) => `${wall} ms (${cpu} ms of CPU, ${name})`;
  console.log(`Loading a bundle: median ${line(times[times.length >> 1])}, slowest ${line(times.at(-1))}.`);
});

async function webhook() {
  const heard = [];
  const server = createServer(async (request, response) => response.end(String(heard.push(await json(request)))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { heard, url: `http://127.0.0.1:${server.address().port}` };
}

test("the bundles carry real runs, with their table and bucket in moto, and every one handles an event", async () => {
  const { api, request, place, clusters, startExecution, ended, invoke, tick, handled } = await bundledStack(moto);
  const { heard, url } = await webhook();
  const workflow = {
    notify: [url],
    clusters: { ...clusters, burst: { provision: { count: 1, instance_type: "c7i.large" } } },
    jobs: {
      mesh: { cluster: "here", run: "echo meshed | tee wing.msh", outputs: ["wing.msh"], revert: "true" },
      solve: { cluster: "burst", needs: ["mesh"], run: "rev wing.msh | tee lift", outputs: ["lift"] },
      keep: { cluster: "here", needs: ["solve"], run: "true", publish: [{ path: "lift", to: "s3://results/wing/" }] },
    },
  };
  const s3 = new S3Client(moto.config);
  const Bucket = "results";
  await s3.send(new CreateBucketCommand({ Bucket }));
  await s3.send(new PutObjectCommand({ Bucket, Key: "wing.yaml", Body: JSON.stringify(workflow) }));
  const execution = await startExecution("from-the-console", { workflow: "s3://results/wing.yaml" });
  expect(await execution.ended()).toMatchObject({ status: "SUCCEEDED" });
  const { Body } = await s3.send(new GetObjectCommand({ Bucket, Key: "wing/lift" }));
  expect(await Body.transformToString()).toBe("dehsem\n");
  const { id } = (await until(() => heard[0])).run;

  const waiting = { name: "waiting", clusters, jobs: { wait: { run: "touch ../started; sleep 600" } } };
  const schedule = await api("POST", "/schedules", { cron: "0 0 29 2 *", submission: { workflow: waiting } });
  await invoke("schedules/turn", { ...schedule, id: "of-an-earlier-schedule", time: "2028-02-29T00:00:00Z" });
  const long = await api("POST", "/runs", { workflow: waiting });
  await until(() => place.exists("started"));
  await invoke("run/hand-over", { input: { runId: long.id }, execution: `${long.id}-g1-e1` });
  await tick();
  await api("POST", `/runs/${long.id}/cancel`);
  expect((await ended(long.id)).state).toBe("cancelled");
  rmSync(place.path("started"));
  const stopped = await startExecution("stopped", { workflow: waiting });
  await until(() => place.exists("started"));
  await stopped.stop();
  expect((await ended(runIdOfExecution("stopped"))).state).toBe("cancelled");

  // Each route that is left is asked about the first run, with the fields that it requires.
  const check = { cluster: "here", submission: { workflow: waiting }, waitSeconds: 0 };
  const known = { id, job: "mesh", name: "waiting", ...check, ...(await api("POST", "/checks", check)) };
  for (const { route, function: name } of topology.routes.filter((it) => !handled.has(it.function))) {
    const required = z.toJSONSchema(route.request, { io: "input" }).required ?? [];
    const fields = Object.fromEntries(required.map((field) => [field, known[field]]));
    const url = `${route.path.replace(/\{(\w+)\}/g, (_, field) => known[field])}?${new URLSearchParams(fields)}`;
    const { status, body } = await request({ method: route.method, url, body: JSON.stringify(fields) });
    expect(status, `${name}: ${body}`).toBe(route.status ?? 200);
  }
  await expect.poll(() => names.filter((name) => !handled.has(name)), { timeout: 180_000 }).toEqual([]);
});
