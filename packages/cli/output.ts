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

export function widthOf(text: string): number {
  return stripVTControlCharacters(text).length;
}

/** Lines up columns. Cells may be coloured. */
export function table(rows: string[][]): string {
  return textTable(rows, { stringLength: widthOf });
}
