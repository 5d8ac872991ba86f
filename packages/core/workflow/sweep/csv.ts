import { parse } from "csv-parse/sync";

export interface Row {
  cells: string[];
  line: number;
}

/** The rows that hold anything, with the spaces around each cell dropped. Throws csv-parse's `CsvError`. */
export function readRows(source: string, file: string): Row[] {
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  // Excel's way to name the separator. Its line break stays, so that lines keep their numbers.
  const declared = /^"?sep=(.)"?[,;\t]*(?=\n)/i.exec(text);
  const records = parse(text.slice(declared?.[0].length), {
    delimiter: declared?.[1] ?? delimiterOf(text, file),
    record_delimiter: "\n",
    relax_column_count: true,
    relax_quotes: true,
    trim: true,
  });
  const rows: Row[] = [];
  let line = 1;
  for (const cells of records) {
    if (cells.some(Boolean)) rows.push({ cells, line });
    line += cells.join("").split("\n").length;
  }
  return rows;
}

/** A spreadsheet may save a million empty rows below its table. */
export function withoutEmptyEnd(text: string): string {
  let end = text.length;
  while (end > 0 && " \t\r\n,;|".includes(text.charAt(end - 1))) end--;
  const restOfRow = text.slice(end).search(/[\r\n]/);
  return restOfRow < 0 ? text : text.slice(0, end + restOfRow);
}

/** The separator that the header uses most, outside quotes. */
function delimiterOf(text: string, file: string): string {
  const header = /^.*\S.*$/m.exec(text.slice(0, 65_536).replace(/"[^"]*"/g, "x"))?.[0] ?? "";
  const count = (separator: string) => header.split(separator).length;
  const candidates = /\.tsv$/i.test(file) ? ["\t", ",", ";", "|"] : [",", "\t", ";", "|"];
  return header.includes("\t") ? "\t" : candidates.reduce((best, each) => (count(each) > count(best) ? each : best));
}
