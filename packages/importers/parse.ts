import { Document, type Key } from "#core/workflow/reading/document";
import { Field } from "./field.ts";
import type { Place, Report } from "./report.ts";

/** Reads YAML or JSON. */
export function parse(file: string, text: string, report: Report): Field {
  const document = new Document(text, file, "python");
  const placeOf = (path: Key[]): Place => ({ line: 1, column: 1, ...document.locate(path, "key") });
  return adopt(document.value, new Field(report, placeOf([]), "", undefined), placeOf);
}

/** A plain value as a field. One from the command line or an inputs file has no places, and takes that of its use. */
export function adopt(value: unknown, at: Field, placeOf?: (path: Key[]) => Place, path: Key[] = []): Field {
  if (value === null || value === undefined) return at.with(undefined);
  if (typeof value !== "object") return at.with(typeof value === "boolean" ? value : String(value));
  const entries = Object.entries(value).map(([key, item]) => {
    const inner = [...path, Array.isArray(value) ? Number(key) : key];
    return [key, adopt(item, at.child(key, undefined, placeOf?.(inner)), placeOf, inner)] as const;
  });
  return at.with(Array.isArray(value) ? entries.map(([, item]) => item) : new Map(entries));
}
