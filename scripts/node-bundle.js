import { readFile } from "node:fs/promises";

/** esbuild drops the unused members of a namespace only where it is imported as one. Half of zod is translations. */
const zodAsNamespace = {
  name: "zod-as-namespace",
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace(
        /^(import \{.*) z \} from "zod"/m,
        'import * as z from "zod"; $1 } from "zod"',
      ),
      loader: "ts",
    }));
  },
};

/** What the CLI's bundle and the functions' share. */
export const forNode = {
  splitting: true,
  platform: "node",
  format: "esm",
  mainFields: ["module", "main"],
  loader: { ".sh": "text" },
  plugins: [zodAsNamespace],
  // Names stay, for the sake of stack traces and of errors that are told apart by their class.
  minifyWhitespace: true,
  minifySyntax: true,
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
};
