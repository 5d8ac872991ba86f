import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { Readable } from "node:stream";
import { ServiceError } from "../wire.ts";

const chunkBytes = 256 * 1024;

/**
 * Objects as files: the key `a/b` is `a.d/b.o`. The endings keep `..` inside the folder, and let `a` stand beside `a/b`.
 * The calls are synchronous, which is quicker for small objects and keeps a simulation's order of events repeatable.
 */
export class Bucket {
  readonly #objects: string;
  readonly #incoming: string;

  constructor(folder: string) {
    this.#objects = join(folder, "objects");
    this.#incoming = join(folder, "incoming");
    fs.rmSync(this.#incoming, { recursive: true, force: true });
  }

  describe(key: string) {
    const found = fs.statSync(this.#pathOf(key), { throwIfNoEntry: false });
    return found && { size: found.size, modified: found.mtime, etag: `"${found.ino}-${found.mtimeMs}"` };
  }

  /** The bytes from `start` up to, but not including, `end`, as they are now. */
  read(key: string, start = 0, end = Number.POSITIVE_INFINITY): Readable {
    const file = fs.openSync(this.#pathOf(key), "r");
    const last = Math.min(end, fs.fstatSync(file).size);
    let position = start;
    return new Readable({
      read() {
        const chunk = Buffer.allocUnsafe(Math.min(chunkBytes, last - position));
        const length = fs.readSync(file, chunk, 0, chunk.length, position);
        position += length;
        this.push(length > 0 ? chunk.subarray(0, length) : null);
      },
      destroy(error, done) {
        fs.closeSync(file);
        done(error);
      },
    });
  }

  /** The object appears whole or not at all. `check` may still refuse it at the last moment. */
  async write(key: string, chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, check = () => {}): Promise<void> {
    const [draft, path] = [join(this.#incoming, randomUUID()), this.#pathOf(key)];
    fs.mkdirSync(this.#incoming, { recursive: true, mode: 0o700 });
    const file = fs.openSync(draft, "wx", 0o600);
    try {
      for await (const chunk of chunks) fs.writeFileSync(file, chunk);
      check();
      fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      fs.renameSync(draft, path);
    } finally {
      fs.closeSync(file);
      fs.rmSync(draft, { force: true });
    }
  }

  remove(key: string): void {
    const path = this.#pathOf(key);
    if (!fs.existsSync(path)) return;
    fs.rmSync(path);
    try {
      for (let folder = dirname(path); folder !== this.#objects; folder = dirname(folder)) fs.rmdirSync(folder);
    } catch {
      // This folder holds other objects.
    }
  }

  /** In S3's order: by UTF-8 bytes. */
  keys(prefix: string): string[] {
    const folder = dirname(this.#pathOf(prefix));
    if (!fs.existsSync(folder)) return [];
    return fs
      .readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".o"))
      .map((name) => relative(this.#objects, join(folder, name)).slice(0, -2).replaceAll(".d/", "/"))
      .filter((key) => key.startsWith(prefix))
      .sort((one, other) => Buffer.compare(Buffer.from(one), Buffer.from(other)));
  }

  #pathOf(key: string): string {
    if (key.includes("\0")) throw new ServiceError("InvalidURI", "A key cannot hold a NUL.");
    if (Buffer.byteLength(key) > 1024 || key.split("/").some((name) => Buffer.byteLength(name) > 253)) {
      throw new ServiceError("KeyTooLongError", "A key holds 1,024 bytes, and here 253 between slashes.");
    }
    return join(this.#objects, `${key.replaceAll("/", ".d/")}.o`);
  }
}
