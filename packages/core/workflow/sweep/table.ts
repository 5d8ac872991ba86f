import { CsvError } from "csv-parse/sync";
import { number } from "../../counts.ts";
import { at } from "../../plan.ts";
import { limits, matchesMoreThan, mebibytes } from "../limits.ts";
import { slug, valueName } from "../names.ts";
import { quoted } from "../problems.ts";
import type { Findings } from "../reading/place.ts";
import { type Row, readRows, withoutEmptyEnd } from "./csv.ts";
import { oddities } from "./oddities.ts";

export interface Table {
  names: string[];
  rows: string[][];
}

interface Column {
  title: string;
  name: string;
  index: number;
}

/** Reads a CSV or TSV sweep table as spreadsheets save it. A table with faulty rows gives the others. */
export function parseTable(source: string, file: string, findings: Findings): Table | undefined {
  const refuse = (message: string, line?: number) => void findings.add({ file, line, message });
  const text = withoutEmptyEnd(source);
  const unreadable = fileFault(text);
  if (unreadable) return refuse(unreadable);
  let records: Row[];
  try {
    records = readRows(text, file);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    return refuse(`not a valid table. ${error.message}`, Number(error.lines));
  }
  const [header, ...body] = records;
  if (!header || body.length === 0) return refuse("a table needs a header and at least one row.", header?.line);
  const columns = header.cells.flatMap((title, index) =>
    title ? [{ title, index, name: slug(title, /\W+/, "_").toLowerCase() }] : [],
  );
  const badHeader = headerFault(columns, body);
  if (badHeader) return refuse(badHeader, header.line);

  const lines = new Map<string, number>();
  const rows: string[][] = [];
  for (const { cells, line } of body) {
    const row = columns.map(({ index }) => cells[index] ?? "");
    const first = lines.get(row.join("\0"));
    const fault = rowFault(cells, header, columns);
    if (fault) refuse(fault, line);
    else if (first)
      refuse(`repeats line ${first}. A task is known by its values: add a column that tells them apart.`, line);
    else {
      rows.push(row);
      lines.set(row.join("\0"), line);
    }
  }
  for (const { line, message } of oddities(body)) findings.warn(message, () => ({ file, line }));
  return { names: columns.map(({ name }) => name), rows };
}

function fileFault(text: string): string | undefined {
  if (Buffer.byteLength(text) > limits.tableBytes)
    return `is larger than the limit of ${mebibytes(limits.tableBytes)}.`;
  if (text.includes("\0")) return "the file holds NUL bytes. Save it as CSV in UTF-8.";
  // Some programs leave an empty line after each row.
  const tooLong =
    matchesMoreThan(text, /[^\s,;].*/g, limits.tasks + 2) || matchesMoreThan(text, /\r\n?|\n/g, 2 * (limits.tasks + 2));
  return tooLong ? `has more lines than the limit of ${number(limits.tasks)} tasks.` : undefined;
}

function headerFault(columns: Column[], body: Row[]): string | undefined {
  const next = at(body, 0).cells.filter(Boolean);
  if (columns.length === 1 && next.length > 1) {
    return "the header names one column, but the next line has more. If this line is a title or a comment, remove it.";
  }
  const titles = new Map<string, string>();
  for (const { title, name } of columns) {
    const twin = titles.get(name);
    if (twin) return `the headers ${quoted(twin)} and ${quoted(title)} both give $${name}.`;
    if (!/^[a-z_]/.test(name))
      return `${quoted(title)} cannot name a variable. The first line is the header, and each name starts with a letter from A to Z.`;
    if (valueName(name)) return valueName(name);
    titles.set(name, title);
  }
  return undefined;
}

function rowFault(cells: string[], header: Row, columns: Column[]): string | undefined {
  const stray = cells.findIndex((cell, index) => cell !== "" && !header.cells[index]);
  if (stray >= 0)
    return `column ${stray + 1} holds ${quoted(at(cells, stray))} but has no name in the header, which is line ${header.line}.`;
  const lacking = columns.find(({ index }) => index >= cells.length);
  if (lacking) return `ends before the column ${quoted(lacking.title)}.`;
  if (cells.some((cell) => Buffer.byteLength(cell) > limits.valueBytes))
    return `a value is longer than the limit of ${number(limits.valueBytes)} bytes.`;
  return columns.every(({ title, index }) => cells[index] === title) ? "repeats the header." : undefined;
}
