import type { Field } from "../field.ts";
import { shellCode } from "../secrets.ts";
import { doubleQuoted, isSimple, literalWords, script, withInput } from "../shell-words.ts";
import type { Env, Section } from "../workflow.ts";
import type { Manager } from "./cluster.ts";

interface Job {
  name: string;
  manager: Manager;
  /** Gains the secrets that the commands use. */
  env: Env;
  isParallel: boolean;
  isContainer: boolean;
}

interface Body extends Section {
  script?: string;
  /** Code that writes `script`. */
  bootstrap?: string;
}

/** The lines that come before and after a job's own command. */
interface Frame {
  before: string[];
  after: string[];
}

const workdir = /^\s*(\$CURRENT_WORKDIR|\$\{CURRENT_WORKDIR\})\/+/;

/** What a job runs: in Muster's own terms where they mean the same, and otherwise as the shell code that it was. */
export function bodyOf(options: Field, job: Job): Body {
  const code = (field: Field) =>
    field
      .items()
      .map((item) => shellCode(item, job.env).trim())
      .filter(Boolean);
  const { modules, rest } = leadingModules(code(options.get("pre")));
  const frame = { before: [...redirects(options, job.manager), ...rest], after: code(options.get("post")) };
  const loads = { modules: [...code(options.get("modules")).flatMap((names) => names.split(/\s+/)), ...modules] };
  const args = code(options.get("arguments"));
  const type = typeOf(options.get("type"));

  const main = options.get("command", "commands", "script", "remote_script", "local_script");
  if (!main.given) main.error("is required.");
  const commands = code(main);
  if (job.isContainer)
    return { ...loads, ...inContainer(commands.join(" && "), withArguments(frame, args), options, job) };
  const isScript = main.path.endsWith("script") || (type === "SBATCH" && !main.path.endsWith("commands"));
  if (isScript) return { ...loads, ...batchScript([...commands, ...args].join(" "), frame, job) };
  const launched = type === "SRUN" ? commands.map((command) => launch(command, job)) : commands;
  return { ...loads, run: framed(launched, withArguments(frame, args)) };
}

function typeOf(field: Field): string | undefined {
  const type = field.text()?.toUpperCase();
  if (type === undefined || ["SBATCH", "SRUN", "SHELL", "BATCH"].includes(type))
    return type?.replace(/^BATCH/, "SBATCH");
  return field.error(`"${type}" is not one of SBATCH, SRUN, SHELL.`);
}

function framed(lines: string[], { before, after }: Frame): string | undefined {
  return script([...before, ...lines, ...after]);
}

function withArguments(frame: Frame, args: string[]): Frame {
  return args.length > 0 ? { ...frame, before: [`set -- ${args.join(" ")}`, ...frame.before] } : frame;
}

/** Only the command is launched, so a redirect after it still gathers the output of all ranks. */
function launch(command: string, { isParallel }: Job): string {
  if (command.startsWith("-")) return `srun ${command}`;
  return isParallel ? `$MUSTER_MPIRUN ${command}` : command;
}

function leadingModules(pre: string[]): { modules: string[]; rest: string[] } {
  const other = pre.findIndex((line) => !/^module +(load|add)( +\w[\w./+@-]*)+$/.test(line));
  const loads = other < 0 ? pre : pre.slice(0, other);
  return { modules: loads.flatMap((line) => line.split(/ +/).slice(2)), rest: pre.slice(loads.length) };
}

const filePatterns: Record<string, string> = {
  "%j": "${SLURM_JOB_ID}",
  "%A": "${SLURM_ARRAY_JOB_ID}",
  "%a": "${MUSTER_TASK_INDEX}",
  "%x": "${CFY_JOB_NAME}",
  "%u": "${USER}",
  "%N": "${HOSTNAME}",
};

function redirects(options: Field, { scheduler, isCroupier }: Manager): string[] {
  const path = (key: string) => {
    const written = options.get(key).text();
    return (
      written &&
      doubleQuoted(written.replace(/%\w/g, (pattern) => filePatterns[pattern] ?? pattern).replace(/^~\//, "$HOME/"))
    );
  };
  const [out, err] = scheduler === "slurm" || isCroupier ? [path("stdout_file"), path("stderr_file")] : [];
  const folder = scheduler === "torque" || scheduler === "pbs" ? path("work_dir") : undefined;
  const lines = [
    out && `exec > ${out}`,
    err && (err === out ? "exec 2>&1" : `exec 2> ${err}`),
    folder && `cd ${folder}`,
  ];
  return lines.filter((line) => line !== undefined);
}

function inContainer(command: string, frame: Frame, options: Field, job: Job): Body {
  const image = options.get("image").required() ?? "";
  const home = options.get("home").text();
  const volumes = options
    .get("volumes")
    .items()
    .flatMap((volume) => volume.text() ?? []);
  // All of `run` goes inside a container and to every rank, which suits a lone command and nothing more.
  const isAlone = frame.before.length + frame.after.length === 0 && isSimple(command);
  // Blueprints slip more of Singularity's flags in after a path.
  const hasFlags = /\s/.test([image, home, ...volumes].join(""));
  const meansOuterHome = home && /\$\{?HOME|~/.test(command);
  if (isAlone && !hasFlags && !meansOuterHome) {
    const own = (path: string) => path.replace(/\$(\{?)CURRENT_WORKDIR\b/g, "$$$1MUSTER_WORKDIR");
    const container = { image: own(image), volumes: volumes.map(own), home: home && own(home) };
    return { container, mpi: job.isParallel || undefined, run: command };
  }
  const binds = [...(home ? [`-H ${home}`] : []), ...volumes.map((volume) => `-B ${volume}`)];
  return { run: framed([launch(["singularity exec", ...binds, image, command].join(" "), job)], frame) };
}

function batchScript(command: string, frame: Frame, { name, manager }: Job): Body {
  const [path, ...args] = literalWords(command.replace(workdir, "")) ?? [];
  const isPlain = frame.before.length + frame.after.length === 0 && path && !path.startsWith("-");
  if (isPlain) return { script: path.replace(/^\.\//, ""), args };
  // A workflow's `script` and `args` are text. Variables, `pre` and `post` need a script around the user's.
  const [, original = "", rest = ""] = /^((?:\\.|'[^']*'|"[^"]*"|\S)*)(.*)$/s.exec(command) ?? [];
  const directive = manager.scheduler === "slurm" ? "#SBATCH" : "#PBS";
  const [wrapper, copy] = [`${name}.job`, `${name}.job.script`];
  const lines = framed([`"$MUSTER_WORKDIR/${copy}"${rest}`], frame) ?? "";
  const shell = /\bmodule\b/.test(lines) ? "/bin/bash -l" : "/bin/bash";
  const bootstrap = [
    `install -m 755 ${original.replace(workdir, "")} ${copy}`,
    `{ echo '#!${shell}'; sed -n '/^${directive}/p' ${copy}; } > ${wrapper}`,
    withInput(`cat >> ${wrapper}`, `set -eo pipefail\n${lines}`),
  ];
  return { bootstrap: bootstrap.join("\n"), script: wrapper };
}
