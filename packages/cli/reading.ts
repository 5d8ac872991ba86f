import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { dirname, resolve } from "node:path";
import type { Submission } from "#core/api/submission";
import { InputError } from "#core/errors";
import type { Plan } from "#core/plan";
import { compile } from "#core/workflow/compile";
import { readInputs } from "#core/workflow/inputs-file";
import { limits, mebibytes } from "#core/workflow/limits";
import { Document, isMap } from "#core/workflow/reading/document";
import { isForeign } from "#importers/detect";
import { messageOf } from "./failure.ts";
import { localFiles } from "./files.ts";
import type { InputOptions, WorkflowOptions } from "./options.ts";
import { warn } from "./output.ts";

/** A workflow that has been read and found sound. */
export interface Reading {
  submission: Submission;
  plan: Plan;
  /** What the workflow's paths are relative to. */
  folder: string;
  warnings: string[];
}

/** A pipe or a device has no size to ask for, so it is the reading that stops at the limit. */
function readBytes(path: string, limitBytes: number): Buffer {
  try {
    const [file, bytes] = [openSync(path, "r"), Buffer.allocUnsafe(limitBytes + 1)];
    let length = 0;
    for (let more = 1; more > 0; length += more) more = readSync(file, bytes.subarray(length));
    closeSync(file);
    if (length > limitBytes) throw new Error(`it is larger than the limit of ${mebibytes(limitBytes)}`);
    return bytes.subarray(0, length);
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${messageOf(error).replace(/^E[A-Z]+: ([^,]+),.*/s, "$1")}.`);
  }
}

export function readText(path: string, limitBytes = limits.fileBytes): string {
  const bytes = readBytes(path, limitBytes);
  if (!isUtf8(bytes)) throw new InputError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return bytes.toString();
}

function inputPairs({ input = [] }: InputOptions): Record<string, string> {
  return Object.fromEntries(
    input.map((pair) => {
      const equals = pair.indexOf("=");
      if (equals < 1) throw new InputError(`-i ${pair}: write an input as key=value.`);
      return [pair.slice(0, equals), pair.slice(equals + 1)];
    }),
  );
}

/** The inputs of a foreign file, which may be maps and lists. */
export function readInputOptions(options: InputOptions): Record<string, unknown> {
  if (!options.inputs) return inputPairs(options);
  const { value } = new Document(readText(options.inputs), options.inputs, "python");
  if (value && !isMap(value)) throw new InputError(`${options.inputs}: an inputs file is a map.`);
  return { ...(isMap(value) && value), ...inputPairs(options) };
}

async function readSource(filename: string, options: InputOptions): Promise<Submission & { warnings: string[] }> {
  const text = readText(filename);
  if (isForeign(text)) {
    const { translate } = await import("./importing/translate.ts");
    return { filename, ...translate({ filename, text, inputs: readInputOptions(options) }) };
  }
  const listed = options.inputs ? readInputs(readText(options.inputs), options.inputs) : {};
  return { filename, workflow: text, inputs: { ...listed, ...inputPairs(options) }, warnings: [] };
}

export function thisMachine(): NonNullable<Submission["local"]> {
  const gpus = readdirSync("/dev").filter((device) => /^nvidia\d+$/.test(device)).length;
  return { cpus: availableParallelism(), memoryMiB: Math.floor(totalmem() / 2 ** 20), gpus };
}

/** Reads a workflow and all that it names on this machine, and prints its warnings. A resume gives `origin`. */
export async function readWorkflow(file: string, options: WorkflowOptions, origin?: Plan["origin"]): Promise<Reading> {
  const folder = dirname(file);
  const { warnings: translating, ...source } = await readSource(file, options);
  const submission: Submission = { ...origin, ...source };
  if (options.clusters) submission.clusters = { filename: options.clusters, text: readText(options.clusters) };
  if (options.local) submission.local = thisMachine();
  const tables: Record<string, string> = {};
  const compiled = compile(submission, (path) => {
    tables[path] = readText(resolve(folder, path), limits.tableBytes);
    return tables[path];
  });
  const warnings = [...translating, ...compiled.warnings];
  for (const warning of warnings) warn(warning);
  localFiles(compiled.plan, folder);
  return { submission: { ...submission, tables }, plan: compiled.plan, folder, warnings };
}
