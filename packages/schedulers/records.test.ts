import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeReply, findReplies } from "./parts.ts";
import { readReport, readSections } from "./watch.ts";

const shell = { scheduler: "shell" };
const good = ["start 2 1800000000000 7 1 n1", "end 2 1800000000001 7 1 3 exit = =Ym9vbQ==", "done 2 1800000000002 0"];
const recordsOf = (lines) => readReport(shell, 1, lines).records;

test("a failed task's record carries its exit code and the end of its log", () => {
  expect(recordsOf(good)[1]).toMatchObject({
    kind: "end",
    task: 7,
    attempt: 1,
    exitCode: 3,
    cause: "exit",
    tail: "boom",
  });
});

test("a damaged line never affects another", () => {
  const cut = fc
    .tuple(fc.constantFrom(...good), fc.nat(25), fc.string({ unit: "binary" }))
    .map(([line, at, junk]) => line.slice(0, at) + junk);
  const property = fc.property(fc.oneof(fc.string({ unit: "binary" }), cut), fc.nat(3), (damaged, at) => {
    expect(recordsOf(good.toSpliced(at, 0, damaged))).toEqual(expect.arrayContaining(recordsOf(good)));
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test("no part of a failure's record reads as a success", () => {
  const [, end] = good;
  for (let length = 0; length < end.length; length++) {
    expect(recordsOf([end.slice(0, length)]).filter(({ cause }) => cause !== "exit")).toEqual([]);
  }
});

test("a watch's output is split by run, and tells a missing folder from a quiet one", () => {
  expect(readSections(`banner\nledger aaa hpc 1 4\n${good[0]}\nmissing bbb hpc 2`)).toEqual([
    { runId: "aaa", cluster: "hpc", generation: 1, cursor: 4, lines: [good[0]] },
    { runId: "bbb", cluster: "hpc", generation: 2, cursor: undefined, lines: [] },
  ]);
});

test("a reply that SSM has cut is no reply", () => {
  const line = `muster-reply part-1 ${Buffer.from("out\x1e3\x1eerr").toString("base64")} .`;
  expect(findReplies(`Welcome\n${line}\n`).map(({ body }) => decodeReply(body))).toEqual([
    { stdout: "out", exitCode: 3, stderr: "err" },
  ]);
  expect(findReplies(`${line.slice(0, -6)}\n--output truncated--`)).toEqual([]);
});
