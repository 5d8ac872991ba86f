import { createHash } from "node:crypto";
import { once } from "node:events";
import { createReadStream, readFileSync } from "node:fs";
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

/** Parts are 32 MiB. For the full size: MUSTER_TEST_LARGE_MIB=2048. */
const largeMiB = Number(process.env.MUSTER_TEST_LARGE_MIB ?? 600);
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

test("files cross from Slurm over SSH to a provisioned cluster and into S3 intact, in flat memory", async () => {
  const make = String.raw`
    mkdir -p out/many
    head -c ${largeMiB}M /dev/urandom > out/large
    seq 5000 | split -l 1 -a 4 -d - out/many/
    : > out/empty
    for name in 'two words' "it's" '"quoted"' $'line\nbreak' 'é ü 日本' '$(id) *' 'a+b&c=%41#?' -rf; do echo "$name" > "out/$name"; done
    find out -type f -print0 | xargs -0 sha256sum -z > sums`;
  const publish = [{ path: "out", to: "s3://results/crossed" }];
  const jobs = {
    make: { cluster: "lab", run: make, outputs: ["out"] },
    pass: { cluster: "cloud", needs: ["make"], run: "true", publish },
  };
  const started = await site.start({ clusters: { lab: site.cluster, cloud: { provision: { count: 0 } } }, jobs });
  const { pid } = await s.json(["stack", "status"]);
  const run = await started.ended();
  expect(run.jobs).toMatchObject({ make: { state: "succeeded" }, pass: { state: "succeeded" } });

  const lines = s.read(run.clusters.lab.workdir, "sums").split("\0").slice(0, -1);
  const sums = Object.fromEntries(lines.map((line) => [line.slice(66), line.slice(0, 64)]));
  expect(lines.length).toBe(5010);
  expect(await sumsIn("crossed/")).toEqual(sums);
  const published = (await s.json(["manifest", run.id])).files.filter(({ to }) => to);
  expect(Object.fromEntries(published.map(({ path, sha256 }) => [path, sha256]))).toEqual(sums);

  expect((await s.json(["fetch", run.id, "--job", "make", "--to", "got"])).fetched.length).toBe(5010);
  expect(await sha256(createReadStream(s.path("got/out/large")))).toBe(sums["out/large"]);
  const peakMiB = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
  console.log(`With a file of ${largeMiB} MiB, the stack's memory peaked at ${Math.round(peakMiB)} MiB.`);
  expect(peakMiB).toBeLessThan(550);
}, 1_800_000);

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
