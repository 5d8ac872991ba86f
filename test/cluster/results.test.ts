import { createHash } from "node:crypto";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream/promises";
import {
  GetObjectCommand,
  ListMultipartUploadsCommand,
  PutObjectCommand,
  paginateListObjectsV2,
} from "@aws-sdk/client-s3";
import pMap from "p-map";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startMinio } from "#test/cluster/labs/minio";
import { startSite } from "#test/cluster/labs/site";
import { until } from "#test/support/muster";

const Bucket = "results";

let site, minio, s;
beforeAll(async () => {
  minio = await startMinio(Bucket);
  site = await startSite({ nodes: 1 });
  s = site.muster;
  Object.assign(s.env, minio.clientEnv);
});
afterAll(async () => {
  await site?.stop();
  await minio?.stop();
});

async function sha256(bytes) {
  const hash = createHash("sha256");
  await pipeline(bytes, hash);
  return hash.digest("hex");
}

/** The checksum of each object under a prefix, as the server gives it back. */
async function sumsIn(Prefix) {
  const keys = [];
  for await (const { Contents = [] } of paginateListObjectsV2({ client: minio.client }, { Bucket, Prefix })) {
    keys.push(...Contents.map(({ Key }) => Key));
  }
  const sum = async (Key) => {
    const { Body } = await minio.client.send(new GetObjectCommand({ Bucket, Key }));
    return [Key.slice(Prefix.length), await sha256(Body)];
  };
  return Object.fromEntries(await pMap(keys, sum, { concurrency: 8 }));
}

const unfinished = async () => (await minio.client.send(new ListMultipartUploadsCommand({ Bucket }))).Uploads ?? [];

/** A way to the S3 server that, once `limit` bytes have gone up, calls `cut` and drops every connection that it has. */
async function fragileLink(limit, cut = async () => {}) {
  const sockets = new Set();
  const link = { bytes: 0, env: {} };
  const server = createServer((near) => {
    const far = connect(minio.port, "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
    near.on("data", async ({ length }) => {
      const before = link.bytes;
      link.bytes += length;
      if (before >= limit || link.bytes < limit) return;
      for (const socket of sockets) socket.destroy();
      await cut();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  link.env = { AWS_ENDPOINT_URL: `http://127.0.0.1:${server.address().port}` };
  return link;
}

const MiB = 2 ** 20;

function publishing(to, env) {
  const make = { run: "head -c 200M /dev/urandom > large", publish: [{ path: "large", to }] };
  return s.json(["run", site.write({ jobs: { make } }), "--detach"], { env });
}

async function expectOneRightCopy(id, prefix) {
  const { state, clusters } = await s.json(["status", id, "--watch"]);
  expect(state).toBe("succeeded");
  expect(await sumsIn(prefix)).toEqual({ large: await sha256(createReadStream(`${clusters.lab.workdir}/large`)) });
  expect(await unfinished()).toEqual([]);
}

test("a publish whose link is cut goes on with the parts that are missing, and leaves one right copy", async () => {
  const link = await fragileLink(160 * MiB);
  const { id } = await publishing("s3://results/cut/", link.env);
  await expectOneRightCopy(id, "cut/");
  expect(link.bytes / MiB).toBeGreaterThan(200);
  expect(link.bytes / MiB).toBeLessThan(300);
});

test("a publish whose stack is killed is finished by the next, and leaves one right copy", async () => {
  let killed;
  await s.run(["ls"]);
  const { pid } = await s.json(["stack", "status"]);
  const link = await fragileLink(60 * MiB, async () => {
    killed = process.kill(pid, "SIGKILL");
  });
  const { id } = await publishing("s3://results/killed/", link.env);
  await until(() => killed, 300_000);
  await expectOneRightCopy(id, "killed/");
});

test("a publish that is refused fails the run, and resume redoes it without its job", async () => {
  const make = { run: "echo ran >> count", publish: [{ path: "count", to: "s3://results/refused/" }] };
  const failed = await s.json(["run", site.write({ jobs: { make } })], { env: { AWS_SECRET_ACCESS_KEY: "wrong" } });
  expect([failed.state, failed.jobs.make.reason]).toEqual(["failed", "publish"]);
  expect(failed.jobs.make.message).toContain("SignatureDoesNotMatch");
  expect((await s.json(["resume", failed.id])).state).toBe("succeeded");
  expect(await sumsIn("refused/")).toEqual({ count: await sha256(["ran\n"]) });
});

test("files come from S3, and on resume again only if they have changed there", async () => {
  const put = (Key, text) => minio.client.send(new PutObjectCommand({ Bucket, Key, Body: Buffer.from(text) }));
  await Promise.all([put("in/a b", "1\n"), put("in/deep/empty", ""), put("in/deep/é", "2\n"), put("one", "3\n")]);
  const files = [{ from: "s3://results/in/", to: "data" }, { from: "s3://results/one" }];
  const use = { run: "cat 'data/a b' data/deep/* one >> seen; echo edited > 'data/a b'; false" };
  const { id, read } = await site.run({ files, jobs: { use } });
  await put("one", "4\n");
  await s.run(["resume", id]);
  expect(read("seen").split("\n")).toEqual(["1", "2", "3", "edited", "2", "4", ""]);
});
