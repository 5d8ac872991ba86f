import { InputError } from "#core/errors";

export interface Place {
  file: string;
  line: number;
  column: number;
}

export interface Remark {
  place: Place;
  message: string;
}

/** Gathers what a translation has to say, so that the user hears all of it at once. */
export class Report {
  readonly errors: Remark[] = [];
  readonly warnings: Remark[] = [];
  /** Inputs whose value was written into the workflow somewhere. */
  readonly inlined = new Set<string>();

  throwErrors(): void {
    if (this.errors.length > 0) throw new InputError(linesOf(this.errors).join("\n"));
  }
}

/** In the order of the files, and without repeats: an anchor or a node type is read once for each use. */
export function linesOf(remarks: Remark[]): string[] {
  const sorted = remarks.toSorted(({ place: a }, { place: b }) => a.file.localeCompare(b.file) || a.line - b.line);
  const lines = sorted.map(({ place, message }) => `${place.file}:${place.line}:${place.column}  ${message}`);
  return [...new Set(lines)];
}
