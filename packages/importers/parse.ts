import { type Document, isAlias, isMap, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { InputError } from "#core/errors";
import { Field, type Value } from "./field.ts";
import type { Report } from "./report.ts";

/** Aliases can repeat a small file into an endless one. */
const limits = { values: 200_000, depth: 100 };

/** Reads YAML or JSON. */
export function parse(file: string, text: string, report: Report): Field {
  const { document, lineCounter } = parseLoosely(text.replace(/\r\n?/g, "\n"));
  const placeOf = (offset: number) => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  // What follows the first syntax error is mostly its echo.
  for (const { pos, message } of document.errors.slice(0, 1))
    report.errors.push({ place: placeOf(pos[0]), message: `cannot be read: ${message}.` });
  if (document.errors.length > 0) report.throwErrors();

  let values = 0;
  function read(node: unknown, at: Field, depth: number): Field {
    if (++values > limits.values || depth > limits.depth)
      throw new InputError(`${file}:1:1  Its aliases expand too far.`);
    if (isAlias(node)) return read(resolve(node, document, at), at, depth + 1);
    const child = (key: string, written: unknown, value: unknown) => {
      const offset = isScalar(written) || isMap(written) ? written.range?.[0] : undefined;
      return read(value, at.child(key, undefined, offset === undefined ? at.place : placeOf(offset)), depth + 1);
    };
    if (isSeq(node)) return at.with(node.items.map((item, index) => child(String(index), item, item)));
    if (!isMap(node)) return at.with(scalar(node));
    const entries = new Map(node.items.map(({ key, value }) => [String(key), child(String(key), key, value)]));
    const merged = entries.get("<<")?.items().toReversed() ?? [];
    entries.delete("<<");
    return at.with(new Map([...merged.flatMap((map) => [...map.entries()]), ...entries]));
  }
  return read(document.contents, new Field(report, placeOf(0), "", undefined), 0);
}

/**
 * These files were written for PyYAML, where a repeated key takes its last value and the lines inside brackets need no
 * indentation. Such a line is indented, and the text read again.
 */
function parseLoosely(text: string, turnsLeft = 100): { document: Document; lineCounter: LineCounter } {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, uniqueKeys: false, prettyErrors: false });
  const [error] = document.errors;
  if (error?.code !== "BAD_INDENT" || !error.message.startsWith("Flow") || turnsLeft === 0)
    return { document, lineCounter };
  const again = parseLoosely(
    `${text.slice(0, error.pos[0])}${" ".repeat(80)}${text.slice(error.pos[0])}`,
    turnsLeft - 1,
  );
  return again.document.errors.length === 0 ? again : { document, lineCounter };
}

function resolve(alias: { source: string; resolve(document: Document): unknown }, document: Document, at: Field) {
  return alias.resolve(document) ?? at.error(`no anchor is named "${alias.source}".`);
}

function scalar(node: unknown): Value {
  if (!isScalar(node) || node.value === null) return undefined;
  return typeof node.value === "boolean" ? node.value : (node.source ?? String(node.value));
}

/** A value from the command line or an inputs file, placed where it is used. */
export function adopt(value: unknown, at: Field): Field {
  if (value === null || value === undefined) return at.with(undefined);
  if (typeof value !== "object") return at.with(typeof value === "boolean" ? value : String(value));
  const entries = Object.entries(value).map(([key, item]) => [key, adopt(item, at.child(key, undefined))] as const);
  return at.with(Array.isArray(value) ? entries.map(([, item]) => item) : new Map(entries));
}
