import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Ajv } from "ajv";
import { load } from "js-yaml";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { compile } from "#core/workflow/compile";
import { jsonSchema } from "#core/workflow/schema/workflow";
import { repository } from "#test/support/muster";

const read = (...path: string[]) => readFileSync(join(repository, ...path), "utf8");
const blocks = (page: string, language: string) =>
  [...read(page).matchAll(new RegExp(`^( *)\`\`\`${language}\\n(.*?)^ *\`\`\``, "gms"))].map(([, indent, text]) =>
    text.replace(new RegExp(`^${indent}`, "gm"), ""),
  );

/** A workflow on a page takes its sweep table from that page's CSV block. */
const documented = globSync(["*.md", "docs/**/*.md"], { cwd: repository }).flatMap((page) =>
  blocks(page, "yaml")
    .filter((text) => /^jobs:/m.test(text))
    .map((text, index) => ({ name: `${page}, workflow ${index + 1}`, text, table: () => blocks(page, "csv")[0] })),
);

const examples = globSync("examples/*/workflow.yaml", { cwd: repository }).map((name) => ({
  name,
  text: read(name),
  table: (path: string) => read(dirname(name), path),
}));

const schema = jsonSchema();
const editor = new Ajv({ strict: false });
const fitsSchema = editor.compile(schema);

test.each([...documented, ...examples])(
  "$name compiles without a warning, and an editor accepts it",
  ({ name, text, table }) => {
    const workflow = load(text);
    const required = Object.entries(workflow.inputs ?? {}).filter(
      ([, input]) => typeof input === "object" && input?.default === undefined,
    );
    const inputs = Object.fromEntries(required.map(([key, input]) => [key, input?.choices?.[0] ?? "1"]));
    expect(compile({ workflow: text, filename: name, inputs }, table).warnings).toEqual([]);
    expect(fitsSchema(workflow), editor.errorsText(fitsSchema.errors)).toBe(true);
  },
);

test.each([
  { jobs: { a: { run: "x", need: ["b"] } } },
  { jobs: { a: { run: "x", resources: { cpus: "many" } } } },
  { jobs: { a: { run: "x", when: "never" } } },
  { name: "no jobs" },
])("an editor flags %j", (workflow) => {
  expect(fitsSchema(workflow)).toBe(false);
});

test("the reference names every key of the workflow file", () => {
  const keys = new Set<string>();
  JSON.stringify(schema, (key, value) => {
    if (key === "properties") for (const name of Object.keys(value)) keys.add(name);
    return value;
  });
  const reference = read("docs/workflow.md");
  expect(keys.size).toBeGreaterThan(80);
  expect([...keys].filter((key) => key !== "$schema" && !new RegExp(`\`${key}\`|\\b${key}:`).test(reference))).toEqual(
    [],
  );
});
