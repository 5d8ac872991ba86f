/** Any text as one bash word on one line. No character in it is code. */
export function quote(text: string): string {
  if (/^[\w./:@+,-]+$/.test(text)) return text;
  const escaped = text.replace(/['\\\p{Cc}]/gu, (character) =>
    [...Buffer.from(character)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join(""),
  );
  return `$'${escaped}'`;
}

/** Like `quote`, but `$NAME`, `${NAME}` and a leading `~` are the cluster's variables. An unset one is an error. */
export function quotePath(path: string): string {
  return path
    .replace(/^~(?=\/|$)/, "$HOME")
    .split(/\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/)
    .map((piece, n) => piece && (n % 3 === 0 ? quote(piece) : `"\${${piece}:?is not set on the cluster}"`))
    .join("");
}

/** Words for a `#SBATCH` or `#PBS` line, which is read by the scheduler and not by a shell. */
export function directiveWords(words: string[]): string {
  return words.map((word) => (/^[\w=./:@+,-]+$/.test(word) ? word : `"${word.replace(/["\\]/g, "\\$&")}"`)).join(" ");
}

/** bash starts an error with its place in code that the user has never seen. */
export function withoutPlaces(errors: string): string {
  return errors.replace(/^(?:bash|environment|main|\S*\/trial-\d+\.sh): (?:eval: )?line \d+: /gm, "");
}

type Word = string | number | readonly string[] | { code: string };

/** Shell text in which each value is quoted. A list gives several words, and `{ code }` goes in as it is. */
export function sh(pieces: TemplateStringsArray, ...values: Word[]): string {
  const words = values.map((value) => {
    if (typeof value !== "object") return quote(String(value));
    return "code" in value ? value.code : value.map(quote).join(" ");
  });
  return String.raw({ raw: pieces }, ...words);
}
