import { lean } from "./library.ts";
import log from "./node/log.sh";
import { sh } from "./shell-text.ts";

/** A part's script that uploads at most `most` bytes of a file in a run's folder. A negative offset counts from the end. */
export function pieceScript(workdir: string, file: string, offset: number, most: number, url: string): string {
  const cut = `${lean(log)}\n${sh`cut_log ${workdir} ${file} ${offset} ${most}`}`;
  return `${lean(log)}\n${sh`send_log ${cut} ${url}`}`;
}

export function readPiece(stdout: string) {
  const [size = 0, length = 0, next = 0] = stdout.split(" ").map(Number);
  return { size, length, next };
}
