import { type Command, InvalidArgumentError, Option } from "commander";

export interface JsonOption {
  json?: boolean;
}

export interface InputOptions {
  /** Each is `key=value`. */
  input?: string[];
  inputs?: string;
}

export interface WorkflowOptions extends InputOptions {
  clusters?: string;
  local?: boolean;
}

export const runHelp = "a run's id, or a unique prefix of it";
export const fileHelp = "a workflow, or a Cloudify, Heat or OpenPAI file";

export const jsonOption = new Option("--json", "print the result as JSON");

/** Adds `InputOptions` to a verb. */
export function withInputs(verb: Command): Command {
  return verb
    .option("-i, --input <key=value>", "set an input; may be repeated", repeated)
    .option("--inputs <file>", "read inputs from a YAML or JSON file");
}

/** Adds `WorkflowOptions` to a verb. */
export function withWorkflowOptions(verb: Command): Command {
  return withInputs(verb)
    .option("--clusters <file>", "replace clusters by name with those in this file")
    .option("--local", "run everything on this machine, whatever the clusters say");
}

/** Gathers the values of an option that may be repeated. */
export const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

/** Parses an option's value. */
export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Expected a whole number.");
  return Number(text);
}

/** Shows commands at the end of a verb's help. */
export function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  ${command}`).join("\n")}`;
}
