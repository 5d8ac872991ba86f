import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compiled, oneJob, planOf, refusal } from "#test/support/workflow";
import { compile } from "../compile.ts";

const sweepOf = (yaml) => planOf(`jobs: { a: { run: x, sweep: ${yaml} } }`).jobs[0].sweep;
const range = (length) => Array.from({ length }, (_, n) => n);

test("values keep their spelling", () => {
  expect(sweepOf("{ v: [007, 008, 3.10, 1e-4, no, 0x1F] }").rows.flat()).toEqual([
    "007",
    "008",
    "3.10",
    "1e-4",
    "no",
    "0x1F",
  ]);
});

test("a map of lists is their product, with the last one changing fastest", () => {
  expect(sweepOf("{ a: [1, 2], b: one, c: [x, y] }").rows.map(String)).toEqual([
    "1,one,x",
    "1,one,y",
    "2,one,x",
    "2,one,y",
  ]);
});

test("a list of maps may give its keys in any order", () => {
  expect(sweepOf("[{ a: 1, b: 2 }, { b: 4, a: 3 }]")).toEqual({
    names: ["a", "b"],
    rows: [
      ["1", "2"],
      ["3", "4"],
    ],
  });
});

test("a count may come from an input", () => {
  const [job] = planOf({ inputs: { n: 100_000 }, ...oneJob({ sweep: "${{ inputs.n }}" }) }).jobs;
  expect([job.taskCount, job.sweep]).toEqual([100_000, undefined]);
});

test.each([
  ["no tasks", 0, "a whole number from 1"],
  ["an empty list", { a: [] }, "has no values"],
  ["a value twice", { a: [1, 2, 1] }, 'sweep.a[2]: "1" is there twice'],
  ["a row twice", [{ a: 1 }, { a: 1 }], "sweep[1]: this row is there twice"],
  ["rows that differ in keys", [{ a: 1 }, { b: 1 }], "lacks b"],
  ["too large a count", 200_001, "The limit is 200,000"],
  ["too large a product", { a: range(1000), b: range(1000), c: range(1000) }, "1,000,000,000 tasks"],
  ["too much text", { a: range(1000), b: ["x".repeat(100_000)] }, "past the limit of 32 MiB"],
  ["a table that was not sent", "constructor", "was not sent"],
])("a sweep with %s is refused", (_, sweep, message) => {
  expect(refusal(oneJob({ sweep }))).toContain(message);
});

test("a sweep value may not share its name with an input", () => {
  expect(refusal({ inputs: { n: 1 }, ...oneJob({ sweep: { n: [2] } }) })).toContain("$n is also an input");
});

describe("a table", () => {
  const workflow = oneJob({ sweep: "s.csv" });
  const sent = (text) => ({ tables: { "s.csv": text } });
  const clean = "Sample ID,Dosé (mg),note\n007,2.50,\nB2,5,a b\n";

  test.each([
    ["nothing unusual", clean],
    ["a byte order mark and Windows line ends", `\uFEFF${clean.replaceAll("\n", "\r\n")}`],
    ["old Mac line ends", clean.replaceAll("\n", "\r")],
    ["semicolons", clean.replaceAll(",", ";")],
    ["tabs", clean.replaceAll(",", "\t")],
    ["a sep= line", `sep=:\n${clean.replaceAll(",", ":")}`],
    ["blank and empty rows", `\n,,\n${clean.replace("B2", "\nB2")},,\n  \n`],
    ["a million empty rows below", clean + ",,\r\n".repeat(1_000_000)],
    ["empty columns", clean.replace(/^.+$/gm, ",$&,,")],
    ["spaces around cells", clean.replaceAll(",", " , ")],
    ["quotes everywhere", clean.replace(/[^,\n]+/g, '"$&"')],
  ])("with %s gives the clean rows", (_, text) => {
    expect(planOf(workflow, sent(text)).jobs[0].sweep).toEqual({
      names: ["sample_id", "dose_mg", "note"],
      rows: [
        ["007", "2.50", ""],
        ["B2", "5", "a b"],
      ],
    });
  });

  test.each([
    ["no rows", "a,b\n", "s.csv:1  a table needs a header and at least one row"],
    ["no header", "1,2\n3,4\n", 's.csv:1  "1" cannot name a variable'],
    ["a title", "Samples of May\na,b\n1,2\n", "s.csv:1  the header names one column"],
    ["a header twice", "Dose,dose\n1,2\n", 's.csv:1  the headers "Dose" and "dose" both give $dose'],
    ["the header again", "a,b\n1,2\na,b\n", "s.csv:3  repeats the header"],
    ["a row twice", 'sep=,\na,b\n"x\ny",0\n1,2\n\n1,2\n', "s.csv:7  repeats line 5"],
    ["a short row", "a,b\n1\n", 's.csv:2  ends before the column "b"'],
    ["a long row", "a,b\n1,2,3\n", 's.csv:2  column 3 holds "3" but has no name in the header, which is line 1'],
    ["an open quote", 'a,b\n1,"2\n', "s.csv:2  not a valid table"],
    ["too many empty lines", `a${"\n".repeat(1_000_000)}1`, "more lines than the limit"],
    ["too many rows", `a\n${range(200_003).join("\n")}`, "more lines than the limit"],
  ])("with %s is refused with the line", (_, text, message) => {
    expect(refusal(workflow, sent(text))).toContain(message);
  });

  test("with decimal commas keeps them, and warns", () => {
    const { plan, warnings } = compiled(workflow, sent("a;b\nx;2,5\n"));
    expect(plan.jobs[0].sweep.rows).toEqual([["x", "2,5"]]);
    expect(warnings).toEqual([expect.stringContaining("s.csv:2  jobs get 2,5 as it is")]);
  });

  test.each([
    ["units", "id,dose\nname,mg\na,1\nb,2\n", "s.csv:2  this row becomes a task"],
    ["units that are a dash", "id,dose\n,-\na,1\nb,2\n", "s.csv:2  this row becomes a task"],
    ["a total", "id,dose\na,1\nb,2\nTotal,3\n", "s.csv:4  this row becomes a task"],
    ["a comment", "id\na\n# b\nc\n", "s.csv:3  this row becomes a task"],
  ])("with a row of %s warns that it is a task", (_, text, message) => {
    expect(compiled(workflow, sent(text)).warnings).toEqual([expect.stringContaining(message)]);
  });

  test("gives back any quoted cell", () => {
    const cells = fc.string({ unit: fc.constantFrom(..." \t\n\"',;$é#\\") });
    const survives = (cell) =>
      planOf(workflow, sent(`a,b\n1,"${cell.replaceAll('"', '""')}"\n`)).jobs[0].sweep.rows[0][1] === cell;
    fc.assert(fc.property(cells, survives), { seed: 1, numRuns: 300 });
  });

  test("that cannot be read is reported at the sweep", () => {
    const unreadable = () => {
      throw new Error("no such file");
    };
    expect(() => compile({ workflow }, unreadable)).toThrow(
      'jobs.a.sweep: cannot read the table "s.csv": no such file',
    );
  });
});
