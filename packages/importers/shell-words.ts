const piece = /[\w./:@+,=%-]|\\(.)|'([^']*)'|"([^"$`\\]*)"/g;
const word = new RegExp(`(?:${piece.source})+`, "g");

/** The words of a command, unless a shell would expand or redirect something in it. */
export function literalWords(command: string): string[] | undefined {
  if (command.replace(word, "").trim() !== "") return undefined;
  const unquote = (text: string) =>
    text.replace(piece, (plain, ...quoted) => quoted.slice(0, 3).find((part) => part !== undefined) ?? plain);
  return command.match(word)?.map(unquote);
}

/** Whether the text is one command, with no redirect, pipe or second command outside quotes. */
export function isSimple(command: string): boolean {
  return !/[;&|<>()`'"\n]/.test(command.replace(/\\.|'[^']*'|"(\\.|[^"\\])*"/g, ""));
}

/** One word, in which variables and escapes still count. */
export function doubleQuoted(text: string): string {
  return `"${text.replace(/\\.|["`\\]/gs, (found) => found.padStart(2, "\\"))}"`;
}

/** Shell code that sends the text, as it is, to the command's input. */
export function withInput(command: string, text: string): string {
  let end = "EOF";
  while (text.split("\n").includes(end)) end += "_";
  return `${command} <<'${end}'\n${text.trimEnd()}\n${end}`;
}

/** Ends with a newline if there are several, which YAML prints as a plain block. */
export function script(lines: (string | undefined)[]): string | undefined {
  const text = lines.filter(Boolean).join("\n");
  return text.includes("\n") ? `${text}\n` : text || undefined;
}
