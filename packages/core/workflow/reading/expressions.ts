import { limits, mebibytes } from "../limits.ts";
import { suggestion } from "../problems.ts";
import { isMap } from "./document.ts";

/** An input that is declared but has no usable value maps to `undefined`: that has been reported already. */
export class Inputs extends Map<string, string | undefined> {
  /** How much text the inputs have been written out to so far. */
  expanded = 0;
}

/** Text in pieces, with the inputs filled in and the sweep's values still to come. */
export type Pieces = (string | { sweep: string })[];

/**
 * Text that holds `${{ }}`. What it may hold depends on the field, so the schema decides. It is cut up once, and an
 * input's value is never searched for further expressions.
 */
export class Expression {
  readonly source: string;
  readonly #inputs: Inputs;

  constructor(source: string, inputs: Inputs) {
    this.source = source;
    this.#inputs = inputs;
  }

  /** The pieces, or else what is wrong; an empty message stands for a fault of the input itself. */
  evaluate(): Pieces | { problem: string } {
    const pieces: Pieces = [];
    for (const [index, part] of this.source.split(/(\$?\$\{\{(?:[^{}]*\}\})?)/).entries()) {
      const [, scope, name = ""] = /^\$\{\{\s*(inputs|sweep)\.([\w-]+)\s*\}\}$/.exec(part) ?? [];
      if (index % 2 === 0) pieces.push(part);
      else if (part.startsWith("$$")) pieces.push(part.slice(1));
      else if (scope === "sweep") pieces.push({ sweep: name });
      else if (!scope)
        return { problem: `write \${{ inputs.NAME }} or \${{ sweep.NAME }}, not ${part}. $\${{ gives the text \${{.` };
      else if (!this.#inputs.has(name))
        return { problem: `unknown input "${name}". ${suggestion(name, [...this.#inputs.keys()])}` };
      else {
        const value = this.#inputs.get(name);
        if (value === undefined) return { problem: "" };
        this.#inputs.expanded += value.length;
        if (this.#inputs.expanded > limits.expandedCharacters)
          return {
            problem: `with its inputs written out, the file is past the limit of ${mebibytes(limits.expandedCharacters)}.`,
          };
        pieces.push(value);
      }
    }
    return pieces.filter((piece) => piece !== "");
  }
}

/** A copy of a document's value, with an `Expression` for each text that holds one. */
export function withExpressions(value: unknown, inputs: Inputs): unknown {
  if (typeof value === "string") return value.includes("${{") ? new Expression(value, inputs) : value;
  if (Array.isArray(value)) return value.map((item) => withExpressions(item, inputs));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withExpressions(item, inputs)]));
}
