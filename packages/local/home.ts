import { hash } from "node:crypto";
import { chmodSync, lstatSync, mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The local stack cannot be reached or started, and the message says why. The CLI exits 3. */
export class StackError extends Error {
  override name = "StackError";
}

export function home(): string {
  const state = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  return resolve(process.env.MUSTER_HOME || join(state, "muster"));
}

export const logPath = () => join(home(), "stack.log");

/** Chunks are named by their content, so the entry file stands for the whole build. */
export const buildOf = (entry: string) => digest(readFileSync(entry, "utf8"));

/** LevelDB gives the system's words but not its code. */
export const isDiskFull = (error: unknown) =>
  /ENOSPC|EDQUOT|No space left|quota exceeded/i.test(`${error} ${Object(error).cause}`);

export const diskFullMessage = (folder: string) =>
  `The disk that holds ${folder} is full, or over quota. Free some space; runs then go on from where they were.`;

export function asStackError(error: unknown): StackError {
  if (error instanceof StackError) return error;
  if (isDiskFull(error)) return new StackError(diskFullMessage(home()));
  return new StackError(`The local stack in ${home()} cannot start: ${error instanceof Error ? error.message : error}`);
}

/** Makes the home if need be, and closes it to other users. */
export function makeHome(): void {
  mkdirSync(home(), { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(home());
  if (uid !== process.getuid?.()) {
    throw new StackError(`${home()} belongs to another user. Set MUSTER_HOME to a folder of your own.`);
  }
  if (mode & 0o1000) throw new StackError(`${home()} is a shared folder. Set MUSTER_HOME to a folder of your own.`);
  if (mode & 0o077) chmodSync(home(), 0o700);
}

/**
 * A home may be on NFS and a socket's path holds about 100 bytes, so sockets live apart. `TMPDIR` and
 * `XDG_RUNTIME_DIR` will not do: they differ between one user's shells, and go at logout.
 */
export function socketPath(): string {
  const folder = resolve(process.env.MUSTER_SOCKET_DIR || `/tmp/muster-${process.getuid?.()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  if (!found.isDirectory() || found.uid !== process.getuid?.() || found.mode & 0o077) {
    throw new StackError(
      `${folder} must be a folder that is yours alone (mode 700). Remove it, or set MUSTER_SOCKET_DIR to another.`,
    );
  }
  // The inode tells a home from a deleted one of the same name, whose stack may not have noticed yet.
  const path = join(folder, `${digest(`${realpathSync(home())}:${statSync(home()).ino}`)}.sock`);
  if (Buffer.byteLength(path) > 100) throw new StackError(`MUSTER_SOCKET_DIR is too long for a socket: ${folder}`);
  return path;
}

function digest(text: string): string {
  return hash("sha256", text).slice(0, 16);
}
