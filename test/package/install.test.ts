import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";

const scratch = mkdtempSync(join(tmpdir(), "muster-package-"));
const clone = join(scratch, "clone");

/** Under `npm run`, npm's own variables would lead a nested npm back to this checkout. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_(local_)?prefix)|MUSTER_API)/.test(name),
  ),
);

const execute = (cwd, [program, ...args], more = {}) =>
  promisify(execFile)(program, args, { cwd, env: { ...env, ...more } });

async function install(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  await execute(project, ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline", source]);
  return project;
}

/** Runs the example by `command`, or else the one that the package brings through the `muster` that npm linked. */
async function expectExampleToRun(project, { node = process.execPath, command = undefined } = {}) {
  const home = mkdtempSync(join(scratch, "home-"));
  const settings = { HOME: home, MUSTER_HOME: join(home, "stack"), PATH: dirname(node) + delimiter + env.PATH };
  const muster = command ? "dist/muster.js" : "node_modules/.bin/muster";
  const run = (...words) => execute(project, words, { ...settings, npm_config_update_notifier: "false" });
  try {
    const example = "node_modules/muster-hpc/examples/primes/workflow.yaml";
    const { stdout, stderr } = await run(...(command ?? [muster, "run", example]));
    expect(stdout).toContain(join(home, "muster/primes"));
    expect(readFileSync(join(home, "muster/primes/summary.txt"), "utf8")).toMatch(/^78498 primes up to 1000000/);
    expect(stderr).not.toMatch(/warn/i);
    expect(JSON.parse((await run(muster, "nodes", "--json")).stdout)).toEqual([]);
    expect(readFileSync(join(home, "stack/stack.log"), "utf8")).not.toMatch(/\(node:\d+\)/);
  } finally {
    await run(muster, "stack", "stop");
  }
}

let packed = "";

beforeAll(async () => {
  await execute(".", ["git", "clone", "--quiet", ".", clone]);
  await execute(clone, ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline"]);
  await execute(clone, ["npm", "pack", "--ignore-scripts", "--pack-destination", scratch]);
  const archive = readdirSync(scratch).find((name) => name.endsWith(".tgz"));
  packed = await install("from-archive", join(scratch, archive));
}, 600_000);

afterAll(() => rmSync(scratch, { recursive: true }));

test("a fresh clone runs the example with `npm start`", () => expectExampleToRun(clone, { command: ["npm", "start"] }));

test("the last commit runs the example when installed from `npm pack`", () => expectExampleToRun(packed));

test("the last commit runs the example when installed from a git URL", async () => {
  await expectExampleToRun(await install("from-git", `git+${pathToFileURL(clone)}`));
});

test("the package runs the example on Node 24", async () => {
  const node = process.env.MUSTER_TEST_NODE24;
  expect(node, "Set MUSTER_TEST_NODE24 to the path of a Node 24 program").toBeTruthy();
  expect((await execute(scratch, [node, "--version"])).stdout).toMatch(/^v24\./);
  await expectExampleToRun(packed, { node });
});

test("the package holds the licences of what it bundles, and no sources", () => {
  const installed = join(packed, "node_modules/muster-hpc");
  const notices = readFileSync(join(installed, "dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["commander", "dynalite", "preact", "@aws-sdk/client-ssm"])
    expect(notices).toContain(`\n${name} `);
  expect(existsSync(join(installed, "packages"))).toBe(false);
});
