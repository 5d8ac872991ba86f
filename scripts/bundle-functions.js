// Usage: bundle-functions.js FOLDER NAME...  Each function becomes FOLDER/NAME/index.mjs and the chunks it loads late.
import { rm } from "node:fs/promises";
import { build } from "esbuild";
import pMap from "p-map";
import { forNode } from "./node-bundle.js";

const [folder, ...names] = process.argv.slice(2);

const bundle = (name) =>
  build({
    ...forNode,
    entryPoints: { index: `functions/${name}.ts` },
    outdir: `${folder}/${name}`,
    outExtension: { ".js": ".mjs" },
    target: "node24",
    bundle: true,
    logLevel: "warning",
  });

await rm(folder, { recursive: true, force: true });
await pMap(names, bundle, { concurrency: 2 });
