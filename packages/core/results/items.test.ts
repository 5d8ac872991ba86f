import { expect, test } from "vitest";
import { nextRound, partBytes, partSizeOf } from "./delivery.ts";
import { addressOf, sortMatches } from "./items.ts";

const want = (target) => ({ dir: ".", pattern: "*", target, tasks: [0] });
const match = (path, size = 1, sha256 = "one") => ({ want: 0, file: { path, size, mode: "644", sha256 } });
const bucket = { kind: "s3", url: "s3://b/x" };
const ckan = { url: "https://data.example", dataset: "d", name: "", token: { secret: "t" } };

test.each([
  ["s3://b", "d/a b.csv", "s3://b/d/a b.csv"],
  ["s3://b/x?", "a#.csv", "s3://b/x?/a#.csv"],
  ["s3://b/x/a.csv", "d/a.csv", "s3://b/x/a.csv"],
  ["s3://a.csv", "a.csv", "s3://a.csv/a.csv"],
  ["https://h/x", "d/a b?.csv", "https://h/x/d/a%20b%3F.csv"],
  ["https://h/x/?key=1", "a.csv", "https://h/x/a.csv?key=1"],
  ["https://h/x?signed=1", "a.csv", "https://h/x?signed=1"],
])("to %s, the file %s goes to %s", (to, path, address) => {
  expect(addressOf(to, path)).toBe(address);
});

test.each(["saved", "cluster", "folder"])(
  "a glob that matches outside the run's folder moves nothing to %s",
  (kind) => {
    const { wants, items } = sortMatches([want({ kind })], [match("../other/file")]);
    expect([items, wants[0].failure.message]).toEqual([[], `"../other/file" is outside the run's folder.`]);
  },
);

test("Muster's own folder is never among the results", () => {
  const { items } = sortMatches([want(bucket)], [match(".muster/secrets"), match("a")]);
  expect(items.map(({ file }) => file.path)).toEqual(["a"]);
});

test("two files never go to one address, and in CKAN they get names of their own", () => {
  const both = [match("1/a.csv"), match("2/a.csv")];
  const clash = sortMatches([want({ kind: "s3", url: "s3://b/a.csv" })], both);
  expect([nextRound(clash), clash.items[0].failure.message]).toEqual([[], expect.stringContaining("would both go to")]);
  const { items } = sortMatches([want({ kind: "ckan", ckan: { ...ckan, name: "Lift" } })], both);
  expect(items.map(({ target }) => target.ckan.name)).toEqual(["Lift (1/a.csv)", "Lift (2/a.csv)"]);
});

test("a file too large to relay to CKAN goes to the overflow, or fails and names that key", () => {
  const sort = (overflow?) => sortMatches([want({ kind: "ckan", ckan: { ...ckan, overflow } })], [match("a", 2 ** 30)]);
  expect(sort("s3://b").items[0]).toMatchObject({ target: { url: "s3://b/a" }, link: { name: "a" } });
  expect(sort().items[0].failure.message).toContain("ckan.overflow");
});

test("another try sends only what is missing or has changed", () => {
  const earlier = sortMatches([want(bucket)], [match("done"), match("changed"), match("begun")]);
  for (const item of earlier.items)
    Object.assign(item, item.file.path === "begun" ? { upload: "id" } : { arrived: "x" });
  const next = sortMatches([want(bucket)], [match("done"), match("changed", 1, "two"), match("begun")], earlier);
  expect(nextRound(next).map(({ file, upload }) => [file.path, upload])).toEqual([
    ["changed", undefined],
    ["begun", "id"],
  ]);
});

test("a file of 5 TiB has a round to itself, and at most 10,000 parts", () => {
  const size = 5 * 2 ** 40;
  expect(nextRound(sortMatches([want(bucket)], [match("huge", size), match("next")])).length).toBe(1);
  expect(size / partSizeOf(size)).toBeLessThanOrEqual(10_000);
  expect(partSizeOf(2 ** 31)).toBe(partBytes);
});
