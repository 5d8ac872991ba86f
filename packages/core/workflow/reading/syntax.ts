import { type Event, parseEvents, YAMLException } from "js-yaml";
import { number } from "../../counts.ts";
import { limits, matchesMoreThan, mebibytes } from "../limits.ts";

/** In files written for PyYAML a repeated key takes its last value, and lines in brackets or quotes need no indent. */
export type Dialect = "strict" | "python";

type Parsed = { text: string } & ({ events: Event[] } | { offset: number; message: string });

/** YAML's events with the text that their offsets are in, or else the syntax error. An offset of -1 is the whole file. */
export function parseYaml(source: string, dialect: Dialect): Parsed {
  if (Buffer.byteLength(source) > limits.fileBytes) {
    return { text: source, offset: -1, message: `is larger than the limit of ${mebibytes(limits.fileBytes)}.` };
  }
  // Every value follows a mark, so counting them bounds the parser's work before it starts.
  if (matchesMoreThan(source, /[,:[{]|[-?]\s|^\.\.\./gm, limits.marks)) {
    const message = `has more commas, colons, brackets and list dashes than the limit of ${number(limits.marks)}.`;
    return { text: source, offset: -1, message: `${message} A long sweep fits in a CSV table.` };
  }
  let [text, reread] = [source, 0];
  for (;;) {
    try {
      return { text, events: parseEvents(text, { maxDepth: limits.nesting }) };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const offset = error.mark?.position ?? -1;
      // People close a bracket right under its key, and most tools let them. YAML 1.2 wants it one column further in.
      const isForgiven = dialect === "python" || /[\]}]/.test(text.charAt(offset));
      reread += offset;
      if (error.reason !== "deficient indentation" || !isForgiven || reread > limits.fileBytes) {
        return { text, offset, message: explain(error.reason, text, offset) };
      }
      text = `${text.slice(0, offset)} ${text.slice(offset)}`;
    }
  }
}

/** Names the usual causes in the user's terms. */
function explain(reason: string, text: string, offset: number): string {
  const before = text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset);
  const expression = before.endsWith("$") && /^\{\{.*?\}\}/.exec(text.slice(offset, offset + 200));
  if (expression) return `inside { } or [ ], a value with an expression needs quotes: "$${expression[0]}"`;
  if (text.startsWith("```", offset)) return "this is a Markdown fence. Remove the lines that start with ```.";
  if (reason.includes("null byte")) return "the file holds NUL bytes. Save it as UTF-8 text.";
  const recent = text.slice(Math.max(0, offset - 300), offset + 1);
  if (recent.includes("\u00a0"))
    return "this line or one just above has a no-break space, as web pages do. Use plain spaces.";
  if (/^\s*\/\//m.test(recent)) return "a comment starts with #, not with //.";
  if (reason.includes("maxDepth")) return `maps and lists nest deeper than the limit of ${limits.nesting}.`;
  if (reason === "deficient indentation")
    return "a bracket or quote above is still open. Close it, or indent this line further.";
  if (reason.includes("bad indentation") && before.includes(": ")) {
    return 'a value that holds ": ", or starts with a quote or bracket, needs quotes around all of it, or a block after "|".';
  }
  return `not valid YAML: ${reason}.`;
}
