import prettyBytes from "pretty-bytes";
import { noteColours } from "../output.ts";

const width = 24;
const frameMillis = 100;

/** A progress bar for a terminal. For a pipe it draws nothing. */
export async function openBar(totalBytes: number) {
  const isShown = process.stderr.isTTY && process.stderr.columns > 0 && process.env.TERM !== "dumb" && totalBytes > 0;
  const draw = isShown ? (await import("log-update")).logUpdateStderr : undefined;
  const began = Date.now();
  let [done, drawnAt] = [0, 0];
  function add(bytes: number): void {
    done += bytes;
    if (!draw || Date.now() < drawnAt + frameMillis) return;
    drawnAt = Date.now();
    const filled = Math.min(width, Math.floor((width * done) / totalBytes));
    const bar = noteColours.cyan("█".repeat(filled)) + noteColours.dim("░".repeat(width - filled));
    const rate = done > 0 ? `  ${prettyBytes((1000 * done) / (drawnAt - began + 1))}/s` : "";
    draw(`${bar}  ${prettyBytes(done)} of ${prettyBytes(totalBytes)}${rate}`);
  }
  add(0);
  return { add, clear: () => draw?.clear() };
}
