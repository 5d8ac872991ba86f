import { execFileSync } from "node:child_process";
import { chmod, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename } from "node:path";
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

const shared = { outdir: "dist", bundle: true, metafile: true, logLevel: "warning" };

const local = {
  ...shared,
  ...forNode,
  target: "node20",
  external: ["classic-level"],
  plugins: [unusedByInterpreter, ...forNode.plugins],
};

/**
 * V8 can save the compiled code of a script but not of a module, so the daemon is one function of `require`. It is
 * built as chunks first, since only there does esbuild drop the unused parts of what is imported lazily.
 */
async function buildDaemon() {
  const entryPoints = { daemon: "scripts/daemon-entry.js" };
  const chunks = await build({ ...local, entryPoints, outdir: "dist/chunks", banner: {} });
  const { metafile } = await build({
    ...local,
    entryPoints: ["dist/chunks/daemon.js"],
    entryNames: "[name]-[hash]",
    splitting: false,
    format: "cjs",
    supported: { "dynamic-import": false },
    banner: { js: "(require) => { const module = {};" },
    footer: { js: "return module.exports; }" },
  });
  await rm("dist/chunks", { recursive: true });
  const [file] = Object.keys(metafile.outputs);
  const env = { POWERTOOLS_LOG_LEVEL: "ERROR", AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" };
  execFileSync(process.execPath, ["scripts/precompile.js", file], { env, stdio: "inherit" });
  return { ...chunks, file: basename(file) };
}

/** Every chunk lies directly in dist/, since the CLI finds the stack and the page beside its own file. */
const buildPrograms = (daemon) =>
  build({
    ...local,
    entryPoints: { muster: "packages/cli/main.ts", stack: "packages/local/main.ts" },
    define: { daemonFile: JSON.stringify(daemon.file) },
  });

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
const daemon = await buildDaemon();
const results = [daemon, await buildPrograms(daemon), await build({ ...shared, ...page })];
await writeNotices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs)));
await chmod("dist/muster.js", 0o755);
