import type { Row } from "./csv.ts";

const isNumber = (cell = "") => /^[-+]?\.?\d[\d.,]*(e[-+]?\d+)?$/i.test(cell);
const hasDecimalComma = (cell: string) => cell.includes(",") && isNumber(cell) && !/,.*[,.]/.test(cell);

/** What a spreadsheet leaves in a table that jobs would take for data. None of it is certain, so these are warnings. */
export function* oddities(rows: Row[]): Generator<{ line: number; message: string }> {
  const comma = rows.find(({ cells }) => cells.some(hasDecimalComma));
  if (comma) {
    const value = comma.cells.find(hasDecimalComma);
    yield { line: comma.line, message: `jobs get ${value} as it is, with its comma. Most programs read only a point.` };
  }

  const [first, ...others] = rows;
  const namesUnit = (cell: string, column: number) =>
    /\p{L}|%|^-$/u.test(cell) && !isNumber(cell) && others.every(({ cells }) => isNumber(cells[column]));
  const suspects = [
    { what: "units", row: others.length > 1 && first?.cells.some(namesUnit) ? first : undefined },
    {
      what: "totals",
      row: others
        .slice(-1)
        .find(({ cells }) => /^((grand )?totals?|sum|mean|average):?$/i.test(cells.find(Boolean) ?? "")),
    },
    { what: "a comment", row: rows.find(({ cells }) => cells[0]?.startsWith("# ")) },
  ];
  for (const { what, row } of suspects) {
    if (row) yield { line: row.line, message: `this row becomes a task, but looks like ${what}. If so, remove it.` };
  }
}
