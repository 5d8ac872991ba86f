import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { Ajv } from "ajv";
import { Command } from "commander";
import { load } from "js-yaml";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { compile } from "#core/workflow/compile";
import { jsonSchema } from "#core/workflow/schema/workflow";
import { blocks, codeSpans, pages, proseOf, read } from "#test/support/docs";
import { repository } from "#test/support/muster";

/** A workflow on a page takes its sweep table from that page's CSV block. */
const documented = pages.flatMap((page) =>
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

const muster = new Command().option("--api <url>").version("0");
for (const { register } of Object.values(import.meta.glob("../../packages/cli/*/verbs.ts", { eager: true }))) {
  register(muster);
}

/** The words of a command line that the CLI does not know. Capitals and brackets mark placeholders and what is optional. */
function unknownWords(line: string): string[] {
  const [own] = line.replace(/"[^"]*"|'[^']*'/g, "TEXT").split(/ (?:[#>&|]|2>)|[;)]/);
  const words = own
    .replace(/--api \S+|[[\]\\…]/g, " ")
    .split(/\s+/)
    .slice(1);
  let command = muster;
  while (command.commands.length > 0 && /^[a-z]/.test(words[0] ?? "") && words[0] !== "help") {
    const verb = words.shift();
    command = command.commands.find((known) => known.name() === verb.split("|")[0]);
    if (!command) return [verb];
  }
  const flags = [
    "-h",
    "--help",
    ...[muster, command].flatMap(({ options }) => options.flatMap((it) => [it.long, it.short])),
  ];
  return words.filter((word) => /^--?[a-z]/i.test(word) && !flags.includes(word.split("=")[0]));
}

test("a command line with an unknown verb or option is noticed", () => {
  expect(["muster stack start", "muster logs RUN JOB [--folow] | head -1"].map(unknownWords)).toEqual([
    ["start"],
    ["--folow"],
  ]);
});

test.each(pages)("the muster commands in %s name real verbs and options", (page) => {
  const shell = blocks(page, "sh", "bash", "console").flatMap((text) => text.replaceAll("\\\n", " ").split("\n"));
  const lines = [...shell, ...codeSpans(proseOf(page))].flatMap(
    (line) => /(?:^(?:\$ |\w+=\S+ )*|\$\(|&& |npx |dist\/)(muster(?:\.js)? .*)/s.exec(line)?.[1] ?? [],
  );
  expect(lines.flatMap((line) => unknownWords(line).map((word) => `${word} in ${line}`))).toEqual([]);
});

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(pages)("the relative links in %s lead somewhere", (page) => {
  const links = [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(repository, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the messages that the troubleshooting page goes by are in the source", () => {
  const options = { cwd: repository, ignore: "**/*.test.ts" };
  const source = globSync("{packages,functions}/**/*.{ts,sh}", options)
    .map((file) => read(file))
    .join("\n");
  const firstCells = read("docs/troubleshooting.md").match(/^\| `[^|]*/gm);
  const pieces = firstCells.flatMap(codeSpans).flatMap((message) => message.split("…").map((piece) => piece.trim()));
  expect(pieces.length).toBeGreaterThan(40);
  expect(pieces.filter((piece) => !source.includes(piece))).toEqual([]);
});
