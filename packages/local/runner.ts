import { spawn } from "node:child_process";
import { constants } from "node:os";
import type { Readable } from "node:stream";

export interface Command {
  script: string;
  cwd: string;
  env: Record<string, string>;
  /** Kills the command's process group. */
  signal: AbortSignal;
  /** Closes its input and output, which is all that a command sees of the stack's death. */
  hangUp?: AbortSignal;
}

export type Runner = (command: Command) => Promise<{ exitCode: number; stdout: string; stderr: string }>;

/** More than SSM gives back. The rest is read and dropped. */
const keptBytes = 32 * 1024;

/** The script travels in the environment, since any user can read a command line. */
const bootstrap = 'eval "unset MUSTER_SCRIPT; $MUSTER_SCRIPT"';

/** Like SSM's agent, it waits for the output pipes to close as well as for bash to end. */
export const runInBash: Runner = ({ script, cwd, env, signal, hangUp }) =>
  new Promise((resolve) => {
    // Node's pipes are sockets. A top-level bash with one as input takes it for sshd's and reads ~/.bashrc: hence SHLVL.
    const child = spawn("bash", ["-c", bootstrap], {
      cwd,
      env: { SHLVL: "1", ...env, MUSTER_SCRIPT: script },
      detached: true,
    });
    child.on("error", (error) => resolve({ exitCode: 127, stdout: "", stderr: error.message }));
    const { pid } = child;
    if (pid === undefined) return;
    const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
    const closePipes = () => {
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
    };
    const kill = () => {
      closePipes();
      try {
        process.kill(-pid, "SIGKILL");
      } catch {
        // The group had ended, and something outside it held a pipe.
      }
    };
    signal.addEventListener("abort", kill);
    hangUp?.addEventListener("abort", closePipes);
    child.on("close", (code, killer) => {
      signal.removeEventListener("abort", kill);
      hangUp?.removeEventListener("abort", closePipes);
      resolve({ exitCode: code ?? 128 + constants.signals[killer ?? "SIGKILL"], stdout: stdout(), stderr: stderr() });
    });
  });

function collect(pipe: Readable): () => string {
  let kept = Buffer.alloc(0);
  pipe.on("data", (chunk: Buffer) => {
    if (kept.length < keptBytes) kept = Buffer.concat([kept, chunk]);
  });
  return () => kept.toString();
}
