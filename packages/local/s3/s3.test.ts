import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { GetObjectCommand, PutObjectCommand, S3 } from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import { expect, onTestFinished, test } from "vitest";
import { applicationOf, testStack } from "#test/support/stack";
import { serve } from "../server.ts";
import { settings } from "../settings.ts";

const Bucket = settings.bucket;

function bucket() {
  const stack = testStack(applicationOf());
  const s3 = stack.stage.client(S3);
  const text = async (Key, Range) => (await s3.getObject({ Bucket, Key, Range })).Body.transformToString();
  return { stack, s3, text };
}

test("any key gives back its own object, inside the bucket's folder", async () => {
  const { stack, s3, text } = bucket();
  const keys = ["../../x", "a", "a.d/b", "a.o", "a/", "a//b", "a/b", "é <&>\n%2F+?"];
  for (const Key of keys) await s3.putObject({ Bucket, Key, Body: Key });
  for (const key of keys) expect(await text(key)).toBe(key);
  expect((await s3.listObjectsV2({ Bucket })).Contents.map(({ Key }) => Key)).toEqual(keys);
  expect(readdirSync(join(stack.home, "bucket")).sort()).toEqual(["incoming", "objects"]);
  for (const Key of keys) await s3.deleteObject({ Bucket, Key });
  expect(readdirSync(join(stack.home, "bucket/objects"))).toEqual([]);
});

test("a listing comes in pages", async () => {
  const { s3 } = bucket();
  for (const Key of ["p/a1", "p/a2/x", "p/a3", "p/b"]) await s3.putObject({ Bucket, Key, Body: "" });
  const first = await s3.listObjectsV2({ Bucket, Prefix: "p/a", MaxKeys: 2 });
  const second = await s3.listObjectsV2({ Bucket, Prefix: "p/a", ContinuationToken: first.NextContinuationToken });
  expect([first, second].map((page) => page.Contents.map(({ Key }) => Key))).toEqual([["p/a1", "p/a2/x"], ["p/a3"]]);
  expect(second.IsTruncated).toBe(false);
});

test("ranges, missing keys and other buckets behave as on AWS", async () => {
  const { s3, text } = bucket();
  await s3.putObject({ Bucket, Key: "k", Body: "0123456789" });
  expect(await Promise.all(["2-4", "7-", "-2", "8-99"].map((it) => text("k", `bytes=${it}`)))).toEqual([
    "234",
    "789",
    "89",
    "89",
  ]);
  await expect(text("k", "bytes=10-")).rejects.toMatchObject({ name: "InvalidRange" });
  await expect(text("none")).rejects.toMatchObject({ name: "NoSuchKey" });
  await expect(s3.headObject({ Bucket, Key: "none" })).rejects.toMatchObject({ name: "NotFound" });
  await expect(s3.getObject({ Bucket: "other", Key: "k" })).rejects.toMatchObject({ name: "NoSuchBucket" });
  await expect(s3.putObject({ Bucket, Key: "k", Body: "", IfNoneMatch: "*" })).rejects.toMatchObject({
    name: "PreconditionFailed",
  });
});

test("an upload that breaks off leaves the old object", async () => {
  const { stack, s3, text } = bucket();
  await s3.putObject({ Bucket, Key: "k", Body: "old" });
  async function* broken() {
    yield Buffer.from("ne");
    throw new Error("cut");
  }
  await expect(s3.putObject({ Bucket, Key: "k", Body: Readable.from(broken()), ContentLength: 3 })).rejects.toThrow();
  expect(await text("k")).toBe("old");
  expect(readdirSync(join(stack.home, "bucket/incoming"))).toEqual([]);
});

test("curl moves bytes by signed URLs over the socket, within their method and time", async () => {
  const { stack, s3 } = bucket();
  const socket = join(stack.home, "s");
  const server = createServer((request, response) => serve(stack, stack.home, request, response)).listen(socket);
  onTestFinished(() => server.close());
  await once(server, "listening");
  const curl = async (...args) => {
    const options = ["-s", "--unix-socket", socket, "-o", "out", "-w", "%{http_code}"];
    return (await promisify(execFile)("curl", [...options, ...args], { cwd: stack.home })).stdout;
  };
  const sign = (Command, options) => getSignedUrl(s3, new Command({ Bucket, Key: "a b/é" }), options);
  const bytes = randomBytes(3_000_000);
  writeFileSync(join(stack.home, "in"), bytes);

  expect(await curl("-T", "in", await sign(PutObjectCommand))).toBe("200");
  expect(await curl(await sign(GetObjectCommand))).toBe("200");
  expect(readFileSync(join(stack.home, "out")).equals(bytes)).toBe(true);
  expect(await curl("-T", "in", await sign(GetObjectCommand))).toBe("403");
  expect(await curl(await sign(GetObjectCommand, { signingDate: new Date(Date.now() - 9000), expiresIn: 5 }))).toBe(
    "403",
  );
  expect(await curl("-T", "in", "-H", "Transfer-Encoding: chunked", await sign(PutObjectCommand))).toBe("411");
});
