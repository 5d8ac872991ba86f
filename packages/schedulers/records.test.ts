import fc from "fast-check";
import { expect, test } from "vitest";
import { PaperRun } from "#test/support/paper-run";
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

test("no records, however senseless, wedge a run or make a success of a task that has no such record", () => {
  const number = fc.oneof(fc.nat(3), fc.nat(99_999)).map(String);
  const field = fc.oneof(number, fc.constantFrom("=", "unknown", "exit = =", "signal = =", "cancelled = =", "n1"));
  const kind = fc.constantFrom("receipt", "taken", "start", "end", "returned", "free", "done", "queue", "constructor");
  const line = fc
    .tuple(kind, fc.nat(3), fc.array(field, { minLength: 1, maxLength: 4 }))
    .map(([kind, batch, fields]) => [kind, batch, 1_800_000_000_000, ...fields].join(" "));
  const nodes = () => ({ c: { cpus: 2, memoryMiB: 0, gpus: 0, state: "ready", host: "localhost", direct: true } });
  const property = fc.property(
    fc.constantFrom("shell", "slurm"),
    fc.array(line, { size: "+1" }),
    (scheduler, lines) => {
      const run = new PaperRun(
        { clusters: { c: { scheduler } }, jobs: { a: { run: "x", sweep: 4 } } },
        { nodes: nodes() },
      );
      for (const one of lines) {
        run.report(readReport({ scheduler }, 1, [one]).records);
        // As it would be stored.
        Object.assign(run.cluster, JSON.parse(JSON.stringify(run.cluster)));
      }
      run.decide();
      expect(run.snapshot.tasks.tally().succeeded).toBeUndefined();
    },
  );
  fc.assert(property, { seed: 4, numRuns: 100 });
});

test("any output of a command can be read", () => {
  const word = fc.oneof(fc.constantFrom("ledger r c 1", "queue", "muster-reply a", "\n", "1", "=", "."), fc.string());
  const property = fc.property(fc.array(word, { size: "+1" }), (words) => {
    const output = words.join(" ").replaceAll(" \n ", "\n");
    for (const { body } of findReplies(output)) expect(decodeReply(body).stdout).toBeTypeOf("string");
    for (const { lines } of readSections(output))
      expect(readReport({ scheduler: "slurm" }, 1, lines).records).toEqual([]);
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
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
    { runId: "bbb", cluster: "hpc", generation: 2, cursor: 0, fault: "missing", lines: [] },
  ]);
});

test("a reply that SSM has cut is no reply", () => {
  const line = `muster-reply part-1 ${Buffer.from("out\x1e3\x1eerr").toString("base64")} .`;
  expect(findReplies(`Welcome\n${line}\n`).map(({ body }) => decodeReply(body))).toEqual([
    { stdout: "out", exitCode: 3, stderr: "err" },
  ]);
  expect(findReplies(`${line.slice(0, -6)}\n--output truncated--`)).toEqual([]);
});
