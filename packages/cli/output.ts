import { stripVTControlCharacters } from "node:util";
import picocolors from "picocolors";
import textTable from "text-table";

export type Colours = ReturnType<typeof picocolors.createColors>;

const coloursOf = (stream: NodeJS.WriteStream) => picocolors.createColors(Boolean(stream.isTTY && stream.hasColors()));

/** For what goes to `print`. */
export const colours = coloursOf(process.stdout);

/** For what goes to `note`. */
export const noteColours = coloursOf(process.stderr);

/** Writes a result. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Writes progress or advice. */
export function note(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function warn(text: string): void {
  note(`${noteColours.yellow("warning:")} ${printable(text)}`);
}

/** JSON leaves DEL and the C1 controls as they are, and terminals obey some of them. */
export function printJson(value: unknown): void {
  const escaped = (control: string) => `\\u00${control.charCodeAt(0).toString(16)}`;
  print(JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, escaped));
}

/** Text from a cluster or a file, without the means to command a terminal. Lines and tabs stay. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

export function widthOf(text: string): number {
  return stripVTControlCharacters(text).length;
}

/** A pipe has no edge. */
export const windowWidth = () => process.stdout.columns || Infinity;

/** Breaks a line between words. One that is longer than `columns` stays whole. */
export function wrapped(line: string, columns: number, indent = ""): string[] {
  const lines: string[] = [];
  for (const word of line.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && widthOf(longer) <= columns) lines[lines.length - 1] = longer;
    else lines.push(indent + word);
  }
  return lines;
}

/** Lines up columns. Cells may be coloured. The `spare` ones go, in their order, until the rest fit the window. */
export function table(rows: string[][], spare: number[] = []): string {
  const without = (gone: number[]) => rows.map((row) => row.filter((_, column) => !gone.includes(column)));
  for (let count = 0; ; count++) {
    const text = textTable(without(spare.slice(0, count)), { stringLength: widthOf });
    if (count === spare.length || text.split("\n").every((line) => widthOf(line) <= windowWidth())) return text;
  }
}
