import { gunzipSync, gzipSync } from "node:zlib";

/** Documents are stored as compressed JSON: a row holds 400 KB, and a write is billed by its size. */
export const pack = (document: unknown): Uint8Array => gzipSync(JSON.stringify(document), { level: 1 });

export const unpack = <Document>(bytes: Uint8Array): Document => JSON.parse(gunzipSync(bytes).toString());
