import { closest, distance } from "fastest-levenshtein";
import { InputError } from "../errors.ts";

export interface Problem {
  file: string;
  line?: number;
  column?: number;
  /** Such as `jobs.mesh.resources.time`. */
  path?: string;
  message: string;
}

/** All that is wrong with a workflow: one problem a line in the message, and the same as data. */
export class WorkflowError extends InputError {
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    super(problems.map(describe).join("\n"));
    this.problems = problems;
  }
}

export function describe({ file, line, column, path, message }: Problem): string {
  const text = `${[file, line, column].filter(Boolean).join(":")}  ${path ? `${path}: ` : ""}${message}`;
  return text.replace(/[\p{Cc}\p{Cf}\u00a0]/gu, (hidden) => `\\u${hidden.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 57)}...` : text);
}

/** The sentence that follows "unknown x": the nearest known word, or else what there is to choose from. */
export function suggestion(word: string, known: string[]): string {
  if (known.length === 0) return "There are none.";
  const typed = word.slice(0, 100).toLowerCase();
  const nearest = known.find((each) => each.toLowerCase() === typed) ?? closest(typed, known);
  if (distance(typed, nearest.toLowerCase()) <= Math.min(typed.length - 1, Math.max(2, typed.length / 3)))
    return `Did you mean "${nearest}"?`;
  return `Choose from ${known.slice(0, 25).join(", ")}${known.length > 25 ? " and more" : ""}.`;
}
