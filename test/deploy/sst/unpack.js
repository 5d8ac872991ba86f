import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** What `sst install` would write beside the platform, for the one provider that Muster uses. */
const globals = `import "./src/global.d.ts";
import * as provider from "@pulumi/aws";
import type { Config } from "./src/config";

declare global {
  export import aws = provider;
  export const $config: (config: Config) => Config;
}
`;

/** A 64-bit ELF file, read by the addresses that it is loaded at. */
function readProgram(path) {
  const bytes = readFileSync(path);
  const word = (offset) => Number(bytes.readBigUInt64LE(offset));
  const headers = Array.from({ length: bytes.readUInt16LE(56) }, (_, n) => word(32) + n * bytes.readUInt16LE(54));
  const segments = headers
    .filter((header) => bytes.readUInt32LE(header) === 1)
    .map((header) => ({ offset: word(header + 8), address: word(header + 16), size: word(header + 32) }));
  const convert = (from, to) => (place) => {
    const segment = segments.find((it) => place >= it[from] && place < it[from] + it.size);
    return segment ? place - segment[from] + segment[to] : -1;
  };
  return { bytes, word, offsetOf: convert("address", "offset"), addressOf: convert("offset", "address") };
}

/**
 * Go's `embed.FS` is a slice header and then an array. Each entry has a name and a content, as address and length, and
 * a hash. The array is found from an entry that is known to be in it.
 */
function* embeddedFiles({ bytes, word, offsetOf, addressOf }, knownName) {
  const entrySize = 48;
  let first = -1;
  for (let at = bytes.indexOf(knownName); first < 0; at = bytes.indexOf(knownName, at + 1)) {
    if (at < 0) throw new Error(`SST's program embeds no ${knownName}.`);
    first = bytes.indexOf(Buffer.from(BigUint64Array.from([addressOf(at), knownName.length], BigInt).buffer));
  }
  while (word(first - 24) !== addressOf(first)) first -= entrySize;
  const text = (at) => bytes.subarray(offsetOf(word(at))).subarray(0, word(at + 8));
  for (let n = 0; n < word(first - 16); n++) {
    yield { name: text(first + n * entrySize).toString(), content: text(first + n * entrySize + 16) };
  }
}

/** SST's components ship only inside its program, which needs the internet to do anything. So it is read, not run. */
export function unpackPlatform(program, platform) {
  for (const { name, content } of embeddedFiles(readProgram(program), "src/global.d.ts")) {
    if (!/^(src\/.*[^/]|package\.json)$/.test(name)) continue;
    mkdirSync(dirname(join(platform, name)), { recursive: true });
    writeFileSync(join(platform, name), content);
  }
  writeFileSync(join(platform, "config.d.ts"), globals);
  writeFileSync(join(platform, "tsconfig.json"), "{}\n");
  writeFileSync(join(platform, "bun.d.ts"), 'declare module "bun" { export type Shell = unknown; }\n');
}
