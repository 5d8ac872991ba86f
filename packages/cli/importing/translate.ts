import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Conversion, convert } from "#importers/convert";
import type { Source } from "#importers/source";
import { readText } from "../reading.ts";

/** Converts a foreign file on this machine, with the files that lie beside it. */
export function translate(source: Omit<Source, "read">): Conversion {
  const read = (path: string) => {
    const file = join(dirname(source.filename), path);
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats && (stats.isDirectory() ? readdirSync(file).join("\n") : readText(file));
  };
  return convert({ ...source, read });
}
