import { expect, test } from "vitest";
import { planOf, refusal } from "#test/support/workflow";
import { readInputs } from "../inputs-file.ts";

const clean = "jobs:\n  a:\n    run: |\n      one\n      two\n    outputs: [x, y]\n    resources: { time: 12:00:00 }\n";
const json = { jobs: { a: { run: "one\ntwo\n", outputs: ["x", "y"], resources: { time: "12h" } } } };

test.each([
  ["a byte order mark", `\uFEFF${clean}`],
  ["Windows line ends", clean.replaceAll("\n", "\r\n")],
  ["document markers", `%YAML 1.1\n---\n${clean}...\n---\n`],
  ["a bracket closed under its key", clean.replace("[x, y]", "[\n      x,\n      y,\n    ]")],
  ["keys with nothing under them", `inputs:\nenv:\nclusters:\n${clean}    needs:\n    env:\n`],
  ["anchors", `x-short: &short { outputs: [x, y], run: other }\n${clean.replace("outputs: [x, y]", "<<: *short")}`],
  ["JSON with tabs", JSON.stringify(json, null, "\t")],
  ["an object", json],
])("a workflow with %s gives the clean file's plan", (_, text) => {
  expect(planOf(text)).toEqual(planOf(clean));
});

const doubling = Array.from({ length: 40 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);

test.each([
  ["nothing in it", "", "needs at least one job"],
  ["a key twice", `${clean}    run: x\n`, 'wing.yaml:8:5  the key "run" appears twice'],
  ["two documents", `${clean}---\n${clean}`, "wing.yaml:9:1  a second YAML document"],
  ["tabs", "jobs:\n\ta:\n", "wing.yaml:2:1  not valid YAML: tab"],
  ["a bare expression in braces", "env: { A: ${{ inputs.a }} }", 'needs quotes: "${{ inputs.a }}"'],
  ["a bare glob", "files: [*.png]", 'starts with "*"'],
  ["a bare test", "jobs:\n  a:\n    run: [ -f x ] && y", "needs quotes around all of it"],
  ["a negation that YAML would drop", "jobs:\n  a:\n    run: ! grep error log", "YAML reads ! as a tag"],
  ["a Markdown fence", `\`\`\`yaml\n${clean}`, "Markdown fence"],
  ["a no-break space", clean.replace("run: ", "run:\u00a0"), "no-break space"],
  ["a // comment", '// wing\n{\n"jobs": {}\n}', "a comment starts with #"],
  ["an open bracket", "files: [a,\njobs:", "is still open"],
  ["an escaped NUL", 'name: "a\\0"', "NUL"],
  ["UTF-16", Buffer.from(clean, "utf16le").toString(), "Save it as UTF-8"],
  ["aliases that double", ["x-0: &a0 [x]", ...doubling].join("\n"), "past the limit of 16 MiB"],
  ["an alias of itself", "jobs: &a { a: *a }", "no anchor &a comes before"],
  ["deep nesting", `jobs: ${"[".repeat(100_000)}`, "deeper than the limit of 32"],
  ["two million values", `files: [${"a,".repeat(2_000_000)}]`, "than the limit of 500,000"],
  ["too many bytes", "#".repeat(5 * 2 ** 20), "larger than the limit of 4 MiB"],
])("a workflow with %s is refused with the cause", (_, text, message) => {
  expect(refusal(text)).toContain(message);
});

test("an inputs file keeps each value's spelling", () => {
  expect(readInputs("a: 007\nb: 2.50\nc: no\nd: 12:00:00\ne: ''", "in.yaml")).toEqual({
    a: "007",
    b: "2.50",
    c: "no",
    d: "12:00:00",
    e: "",
  });
  expect(readInputs('{"rate": 1e-4, "id": 12345678901234567890}', "in.json")).toEqual({
    rate: "1e-4",
    id: "12345678901234567890",
  });
});

test("an inputs file holds single values", () => {
  expect(() => readInputs("a: [1]\nb:", "in.yaml")).toThrow(
    /in.yaml:1:1 {2}a: an input is one value.*\nin.yaml:2:1 {2}b: has no value/,
  );
  expect(() => readInputs("a=1", "in.yaml")).toThrow("an inputs file is a map");
});
