// Usage: evaluate.js STAGE FOLDER. Runs sst.config.ts with SST's real components against a mocked account, and leaves
// STAGE.json and the functions' bundles in FOLDER. Nothing leaves this machine.
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import * as pulumi from "@pulumi/pulumi";
import { build } from "esbuild";
import { create, lookUp } from "./account.js";

const [stage, work] = process.argv.slice(2);
const root = fileURLToPath(new URL("../../..", import.meta.url));
const platform = fileURLToPath(new URL(".sst/platform", import.meta.url));

/** What components ask of SST's program. Given a finished bundle, it builds nothing. */
const answers = {
  "Provider.Aws.Bootstrap": () => ({ asset: "sst-asset", state: "sst-state" }),
  "Runtime.Build": ({ handler, bundle }) => ({ handler, out: bundle, errors: [], sourcemaps: [] }),
};

const server = createServer(async (request, response) => {
  const { method, params } = await json(request);
  response.setHeader("connection", "close").end(JSON.stringify({ result: answers[method](...params) }));
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");
process.env.SST_SERVER = `http://127.0.0.1:${server.address().port}`;

/** As SST does, it gives every file of the project the globals `aws` and `sst`. */
const globals = {
  name: "globals",
  setup({ onLoad }) {
    const imports = `import * as aws from "@pulumi/aws"; import * as sst from "${platform}/src/components";`;
    onLoad({ filter: /\.ts$/ }, ({ path }) =>
      path.startsWith(platform) ? undefined : { loader: "ts", contents: imports + readFileSync(path, "utf8") },
    );
  },
};

/** Bundling is most of the time and the same for every stage, so a second one in this folder starts no bundler. */
const bundledAlready = {
  name: "bundled-already",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer === join(root, "infra/functions.ts") ? { path, namespace: "skipped" } : undefined,
    );
    onLoad({ filter: /./, namespace: "skipped" }, () => ({ contents: "export function execFileSync() {}" }));
  },
};

const program = join(platform, `${stage}.mjs`);
await build({
  stdin: {
    resolveDir: root,
    contents: `import { run } from "${platform}/src/auto/run.ts"; import config from "./sst.config.ts";
      export const app = config.app; export const deploy = () => run(config.run);`,
  },
  outfile: program,
  bundle: true,
  format: "esm",
  platform: "node",
  external: ["@pulumi/*", "@pulumiverse/*", "archiver", "esbuild", "glob", "vite"],
  keepNames: true,
  inject: [`${platform}/src/shim/run.js`],
  plugins: existsSync(join(work, "bundles")) ? [globals, bundledAlready] : [globals],
  logLevel: "error",
});

const resources = [];
const retained = new Set();
const newResource = (resource) => {
  const state = create(resource);
  const { type, name } = resource;
  resources.push({ type, logicalName: name, retained: retained.has(`${type} ${name}`), ...state });
  return { id: state.id, state };
};
await pulumi.runtime.setMocks({ newResource, call: lookUp }, "muster", stage);

globalThis.$dev = false;
globalThis.$cli = { command: "deploy", paths: { home: work, root, work, platform }, state: { version: {} } };
const { app, deploy } = await import(program);
globalThis.$app = { ...(await app({ stage })), stage, providers: { aws: {} } };

let outputs;
await pulumi.runtime.runInPulumiStack(async () => {
  pulumi.runtime.registerStackTransformation(({ type, name, opts }) => {
    if (opts.retainOnDelete) retained.add(`${type} ${name}`);
  });
  pulumi.output(await deploy()).apply((known) => {
    outputs = known;
  });
});
process.once("beforeExit", () => writeFileSync(join(work, `${stage}.json`), JSON.stringify({ outputs, resources })));
