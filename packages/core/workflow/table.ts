import { CsvError, parse } from "csv-parse/sync";
import { at } from "../plan.ts";
import { figure, limits, mebibytes } from "./limits.ts";
import { slug, valueName } from "./names.ts";
import { quoted } from "./problems.ts";
import type { Findings } from "./reading/place.ts";

export interface Table {
  names: string[];
  rows: string[][];
}

interface Row {
  cells: string[];
  line: number;
}

/** Reads a CSV or TSV sweep table as spreadsheets save it. A table with faults gives its good rows. */
export function parseTable(source: string, file: string, findings: Findings): Table | undefined {
  const refuse = (line: number | undefined, message: string) => void findings.add({ file, line, message });
  if (Buffer.byteLength(source) > limits.tableBytes)
    return refuse(undefined, `the limit for a table is ${mebibytes(limits.tableBytes)}.`);
  if (source.includes("\0")) return refuse(undefined, "the file holds NUL bytes. Save it as CSV in UTF-8.");
  let records: Row[];
  try {
    records = readRows(source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"), file);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    return refuse(Number(error.lines), `not a valid table. ${error.message}`);
  }
  const [header, ...body] = records;
  if (!header || body.length === 0) return refuse(header?.line, "a table needs a header and at least one row.");
  if (body.length > limits.tasks)
    return refuse(undefined, `has more rows than the limit of ${figure(limits.tasks)} tasks.`);

  const columns = header.cells.flatMap((title, index) => (title ? [{ title, index, name: nameOf(title) }] : []));
  const names = columns.map(({ name }) => name);
  const titles = new Map<string, string>();
  for (const { title, name } of columns) {
    const fault = titles.has(name) ? `it and ${quoted(titles.get(name) ?? "")} both give $${name}.` : valueName(name);
    if (fault) return refuse(header.line, `the header ${quoted(title)}: ${fault}`);
    titles.set(name, title);
  }
  const width = at(columns, columns.length - 1).index + 1;
  const lines = new Map<string, number>();
  const rows: string[][] = [];
  for (const { cells, line } of body) {
    const stray = cells.findIndex((cell, index) => cell !== "" && !header.cells[index]);
    if (stray >= 0)
      return refuse(
        line,
        `column ${stray + 1} holds ${quoted(at(cells, stray))} but has no header on line ${header.line}.`,
      );
    if (cells.length < width)
      return refuse(line, `has ${cells.length} of the ${width} columns that the header on line ${header.line} names.`);
    const row = columns.map(({ index }) => at(cells, index));
    const first = lines.get(row.join("\0"));
    if (first)
      refuse(line, `repeats line ${first}. A task is known by its values: add a column that tells them apart.`);
    else if (row.every((cell, index) => cell === columns[index]?.title)) refuse(line, "repeats the header.");
    else rows.push(row);
    lines.set(row.join("\0"), first ?? line);
  }
  return { names, rows };
}

const nameOf = (title: string) => slug(title, /\W+/, "_").toLowerCase();

function readRows(text: string, file: string): Row[] {
  const declared = /^"?sep=(.)"?[,;\t]*\n/i.exec(text);
  const rows: Row[] = [];
  parse(declared ? text.slice(declared[0].length - 1) : text, {
    delimiter: declared?.[1] ?? delimiterOf(text, file),
    record_delimiter: "\n",
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_empty_values: true,
    trim: true,
    to: limits.tasks + 2,
    on_record: (cells, { lines }) => void rows.push({ cells, line: lines }),
  });
  return rows;
}

/** The separator that the header uses most, outside quotes. */
function delimiterOf(text: string, file: string): string {
  const header = /^.*\S.*$/m.exec(text.slice(0, 65_536).replace(/"[^"]*"/g, "x"))?.[0] ?? "";
  if (header.includes("\t") || /\.tsv$/i.test(file)) return "\t";
  return header.split(";").length > header.split(",").length ? ";" : ",";
}
