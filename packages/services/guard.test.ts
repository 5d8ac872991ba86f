import { expect, test } from "vitest";
import { allowedAddress, checkBucket } from "./guard.ts";

// The guard only reads addresses. Nothing here connects, and no name but localhost is looked up.
const closed = { buckets: ["results"], networks: [] };

test.each([
  "127.0.0.1",
  "localhost",
  "2130706433",
  "0x7f.1",
  "0.0.0.0",
  "169.254.10.20",
  "10.1.2.3",
  "172.16.0.1",
  "192.168.1.1",
  "100.64.0.1",
  "[::1]",
  "[::]",
  "[fe80::1]",
  "[fd12::1]",
  "[::ffff:10.0.0.1]",
  "[64:ff9b::a00:1]",
  "public.example@10.0.0.1",
])("%s is refused by default", async (host) => {
  await expect(allowedAddress(closed, `https://${host}/x`)).rejects.toThrow("is no public address");
});

test("a public address passes, and a private one only inside an allowed network", async () => {
  const campus = { ...closed, networks: ["10.1.0.0/16", "fd12::/16"] };
  expect(await allowedAddress(closed, "https://93.184.216.34/x")).toBe("93.184.216.34");
  expect(await allowedAddress(campus, "https://10.1.2.3:8443/x")).toBe("10.1.2.3");
  expect(await allowedAddress(campus, "https://[fd12::1]/x")).toBe("fd12::1");
  await expect(allowedAddress(campus, "https://10.2.0.1/x")).rejects.toThrow("10.2.0.1 is no public address");
  await expect(allowedAddress(campus, "file:///etc/hosts")).rejects.toThrow("not an https:// URL");
});

test("only allowed buckets pass, and never the stack's own", () => {
  expect(() => checkBucket({ allowed: closed, bucket: "own" }, "results")).not.toThrow();
  expect(() => checkBucket({ allowed: closed, bucket: "own" }, "other")).toThrow("allows results");
  expect(() => checkBucket({ allowed: { ...closed, buckets: ["*"] }, bucket: "own" }, "own")).toThrow("bucket own");
});
