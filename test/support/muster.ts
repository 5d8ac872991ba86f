import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
const cli = join(repository, "dist/muster.js");

export interface RunOptions {
  /** Laid over the scratch environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** Relative to the scratch folder. */
  cwd?: string;
  input?: string;
  /** Another build's `muster.js`. */
  cli?: string;
  /** A command to run the CLI under, such as `nsenter` and its options. */
  under?: string[];
}

/** Waits until `check` gives something truthy without throwing, and gives that. */
export function until<Value>(check: () => Value | Promise<Value>, timeout = 60_000) {
  const attempt = async () => {
    const value = await check();
    if (!value) throw new Error(`Still not true after ${timeout} ms: ${check}`);
    return value;
  };
  return vi.waitFor(attempt, { timeout, interval: 50 });
}

/** A zombie counts as gone: containers often have nothing that reaps them. */
export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A folder to work in, with a HOME and a MUSTER_HOME of its own, and the built CLI. */
export class Scratch {
  readonly root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "muster-test-")));
  /** Where the CLI runs, and what relative paths start from. */
  readonly folder = join(this.root, "work");
  readonly home = join(this.root, "home");
  readonly musterHome = join(this.root, "state");
  readonly env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    USER: process.env.USER,
    LANG: "C.UTF-8",
    HOME: this.home,
    MUSTER_HOME: this.musterHome,
    MUSTER_TRACE: process.env.MUSTER_TRACE,
    MUSTER_SOCKET_DIR: join(this.root, "s"),
    AWS_EC2_METADATA_DISABLED: "true",
  };
  readonly #clients = new Set<ReturnType<typeof spawn>>();

  constructor(files: Record<string, string | Uint8Array> = {}) {
    for (const folder of [this.folder, this.home]) fs.mkdirSync(folder);
    this.write(files);
  }

  path = (...parts: string[]) => resolve(this.folder, ...parts);
  read = (...parts: string[]) => fs.readFileSync(this.path(...parts), "utf8");
  exists = (...parts: string[]) => fs.existsSync(this.path(...parts));

  /** A file that starts with `#!` is made executable. */
  write(files: Record<string, string | Uint8Array>) {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(this.path(name)), { recursive: true });
      const isScript = typeof content === "string" && content.startsWith("#!");
      fs.writeFileSync(this.path(name), content, { mode: isScript ? 0o755 : 0o644 });
    }
  }

  /** Starts the CLI. `stdout()` and `stderr()` give what it has printed so far. */
  start(args: string[], options: RunOptions = {}) {
    const [program, ...rest] = [...(options.under ?? []), process.execPath, options.cli ?? cli, ...args];
    const child = spawn(program, rest, {
      cwd: this.path(options.cwd ?? "."),
      env: { ...this.env, ...options.env },
    });
    this.#clients.add(child);
    child.stdin.on("error", () => {}).end(options.input);
    const [out, err] = [child.stdout, child.stderr].map((pipe) => {
      const chunks: Buffer[] = [];
      pipe.on("data", (chunk) => chunks.push(chunk));
      return () => Buffer.concat(chunks);
    });
    const [stdout, stderr] = [() => out().toString(), () => err().toString()];
    const ended = once(child, "close").then(([code]) => ({
      code: code as number | null,
      stdout: stdout(),
      stderr: stderr(),
      bytes: out(),
      get json() {
        if (!stdout()) throw new Error(`muster ${args.join(" ")} exited ${code} without JSON:\n${stderr()}`);
        return JSON.parse(stdout());
      },
    }));
    return { child, stdout, stderr, ended };
  }

  run = (args: string[], options?: RunOptions) => this.start(args, options).ended;

  /** What the command prints with `--json`, whatever its exit code. */
  json = async (args: string[], options?: RunOptions) => (await this.run([...args, "--json"], options)).json;

  stackLog = () => this.read(this.musterHome, "stack.log");

  /** `kill -9`. Gives the process id that the stack had. */
  async killStack(): Promise<number> {
    const { pid } = await this.json(["stack", "status"]);
    process.kill(pid, "SIGKILL");
    await until(() => !isAlive(pid));
    return pid;
  }

  /** Ends the CLIs, the stack and whatever else still works in this folder, then removes it. */
  async dispose() {
    for (const child of this.#clients) child.kill("SIGKILL");
    if (process.platform !== "linux") await this.run(["stack", "stop"]);
    await until(() => this.#killProcesses() === 0);
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  /** The stack works in its home and jobs in their run's folder, both of which are under the root. */
  #killProcesses(): number {
    const pids = process.platform === "linux" ? fs.readdirSync("/proc").map(Number) : [];
    return pids.filter((pid) => {
      try {
        const isOurs = pid !== process.pid && `${fs.readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${this.root}/`);
        return isOurs && process.kill(pid, "SIGKILL");
      } catch {
        return false;
      }
    }).length;
  }
}

/** A `Scratch` that goes when the test ends. To share one between tests, construct it and `dispose` in `afterAll`. */
export function scratch(files?: Record<string, string | Uint8Array>): Scratch {
  const made = new Scratch(files);
  onTestFinished(() => made.dispose());
  return made;
}
