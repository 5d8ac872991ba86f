import { chmod, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { forNode } from "./node-bundle.js";
import { page } from "./page-bundle.js";

/** The interpreter imports these for features that Muster does not use, and they would be most of a cold start. */
const unusedByInterpreter = {
  name: "unused-by-interpreter",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(@aws-sdk\/(client-lambda|credential-providers)|asl-validator)$/ }, ({ path, importer }) =>
      importer.includes("aws-local-stepfunctions") ? { path, namespace: "empty" } : undefined,
    );
    onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "module.exports = {};" }));
  },
};

/** Every chunk lies directly in dist/, since the CLI finds the stack and the page beside its own file. */
const programs = {
  ...forNode,
  entryPoints: { muster: "packages/cli/main.ts", stack: "packages/local/main.ts" },
  target: "node20",
  external: ["classic-level"],
  plugins: [unusedByInterpreter, ...forNode.plugins],
};

async function noticeOf(folder) {
  const { name, version, license } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  const texts = await Promise.all(files.map((file) => readFile(`${folder}/${file}`, "utf8")));
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

/** Bundling copies other people's code, whose licences ask that their notices come along. */
async function writeNotices(sources) {
  const folders = new Set(sources.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = await Promise.all([...folders].sort().map(noticeOf));
  await writeFile("dist/THIRD-PARTY-NOTICES.txt", notices.join(`\n${"-".repeat(80)}\n`));
}

await rm("dist", { recursive: true, force: true });
const shared = { outdir: "dist", bundle: true, metafile: true, logLevel: "warning" };
const results = await Promise.all([programs, page].map((options) => build({ ...shared, ...options })));
await writeNotices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs)));
await chmod("dist/muster.js", 0o755);
