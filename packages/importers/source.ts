import { Document } from "#core/workflow/reading/document";
import type { Field } from "./field.ts";
import { adopt } from "./parse.ts";

/** A foreign file, and all that its translation may look at. */
export interface Source {
  filename: string;
  text: string;
  inputs: Record<string, unknown>;
  /** A file by its path from the source's folder, if it is there. A folder reads as its names, one a line. */
  read(path: string): string | undefined;
}

/** The value that the user gave for an input, if any. `-i 'login={host: a}'` gives a map. */
export function givenInput({ inputs }: Source, name: string, at: Field): Field | undefined {
  if (!Object.hasOwn(inputs, name)) return undefined;
  const value = inputs[name];
  return adopt(typeof value === "string" ? collectionIn(value) : value, at);
}

function collectionIn(text: string): unknown {
  try {
    return /^(\{.*:.*\}|\[.*\])$/s.test(text) ? new Document(text, "-i", "python").value : text;
  } catch {
    return text;
  }
}

/** `at` is where the input is declared, so that all its uses make one error. */
export function missingInput(name: string, at: Field): Field {
  const message = `The input "${name}" has no value. Give it with -i ${name}=VALUE or --inputs FILE.`;
  return at.with(undefined, { faults: [{ place: at.place, message }] });
}

export function warnOfUnknownInputs({ inputs }: Source, known: Iterable<string>, root: Field): void {
  const names = new Set(known);
  const unknown = Object.keys(inputs).filter((name) => !names.has(name));
  if (unknown.length > 0) root.warn(`This file has no use for these inputs: ${unknown.join(", ")}.`);
}
