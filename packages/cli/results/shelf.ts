import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { type FoundFile, isFolder } from "#core/results/delivery";
import { leavesFolder } from "#core/workflow/files";

const drafts = ".muster-fetch";

async function digestOf(path: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(fs.createReadStream(path, { highWaterMark: 2 ** 18 }), hash);
  return hash.digest("hex");
}

/** The folder that files are fetched into. A file appears whole or not at all, and a cut-off one is continued. */
export class Shelf {
  readonly #root: string;

  constructor(folder: string) {
    fs.mkdirSync(join(folder, drafts), { recursive: true });
    this.#root = fs.realpathSync(folder);
    this.#placeOf(`${drafts}/draft`);
  }

  /** Names come from a cluster, so neither `..` nor a link that is already here may take one outside. */
  #placeOf(path: string): string {
    const place = join(this.#root, path);
    let known = dirname(place);
    while (!fs.lstatSync(known, { throwIfNoEntry: false })) known = dirname(known);
    const real = relative(this.#root, fs.realpathSync(known));
    if (leavesFolder(path) || real.split("/")[0] === "..") throw new Error(`it would be outside ${this.#root}`);
    return place;
  }

  async has(file: FoundFile): Promise<boolean> {
    const place = this.#placeOf(file.path);
    const found = fs.statSync(place, { throwIfNoEntry: false });
    if (!found || isFolder(file)) return found !== undefined;
    return found.isFile() && found.size === file.size && (!file.sha256 || (await digestOf(place)) === file.sha256);
  }

  draftOf({ path, sha256, size }: FoundFile): string {
    return join(this.#root, drafts, createHash("sha256").update([path, sha256, size].join("\0")).digest("hex"));
  }

  /** How much of a file an earlier fetch has brought. */
  begun(file: FoundFile): number {
    return Math.min(file.size, fs.statSync(this.draftOf(file), { throwIfNoEntry: false })?.size ?? 0);
  }

  async finish(file: FoundFile): Promise<void> {
    const [draft, place] = [this.draftOf(file), this.#placeOf(file.path)];
    fs.mkdirSync(isFolder(file) ? place : dirname(place), { recursive: true });
    if (isFolder(file)) return;
    try {
      if (file.size === 0) fs.writeFileSync(draft, "");
      if (fs.statSync(draft).size !== file.size || (file.sha256 && (await digestOf(draft)) !== file.sha256)) {
        throw new Error("it does not match its checksum. If it changed meanwhile, fetch again");
      }
      fs.chmodSync(draft, (Number.parseInt(file.mode, 8) | 0o600) & ~process.umask());
      fs.renameSync(draft, place);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  }

  /** Drafts stay only while there is something to continue. */
  close(isComplete: boolean): void {
    const folder = join(this.#root, drafts);
    if (isComplete || fs.readdirSync(folder).length === 0) fs.rmSync(folder, { recursive: true });
  }
}
