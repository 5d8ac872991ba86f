import { build } from "esbuild";

await build({
  entryPoints: { muster: "packages/cli/main.ts", stack: "packages/local/main.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  platform: "node",
  format: "esm",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["classic-level"],
  loader: { ".sh": "text" },
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  logLevel: "warning",
});
