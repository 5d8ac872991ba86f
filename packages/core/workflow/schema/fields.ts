import { z } from "zod";
import { number } from "../../counts.ts";
import { InputError } from "../../errors.ts";
import { limits } from "../limits.ts";
import type { NameRule } from "../names.ts";
import { quoted, suggestion } from "../problems.ts";
import { Expression, type Pieces } from "../reading/expressions.ts";
import { parseSize, parseTime } from "../units.ts";

type JsonSchema = z.core.JSONSchema.JSONSchema;
type Scalar = string | Expression;

const anyScalar: JsonSchema = { anyOf: [{ type: "string" }, { type: "number" }, { type: "boolean" }] };
const orExpression = (json: JsonSchema): JsonSchema => ({ anyOf: [json, { type: "string", pattern: "\\$\\{\\{" }] });

function refuse(message: string): never {
  throw new InputError(message);
}

/** A document's scalars are all text: `convert` gives one its type or refuses it, and `json` tells editors the same. */
function scalar<Value>(expected: string, json: JsonSchema, convert: (value: Scalar) => Value) {
  const converted = z.unknown().transform((input, context) => {
    if (typeof input !== "string" && !(input instanceof Expression)) {
      context.issues.push({ code: "invalid_type", expected, input });
      return z.NEVER;
    }
    try {
      return convert(input);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      context.issues.push({ code: "custom", message: error.message, input, params: { silent: !error.message } });
      return z.NEVER;
    }
  });
  return converted.meta({ ...json });
}

function piecesOf(value: Scalar): Pieces {
  const pieces = typeof value === "string" ? [value] : value.evaluate();
  if (!Array.isArray(pieces)) refuse(pieces.problem);
  const bytes = pieces.reduce((sum, piece) => sum + (typeof piece === "string" ? Buffer.byteLength(piece) : 0), 0);
  return bytes > limits.valueBytes ? refuse(`is longer than the limit of ${number(limits.valueBytes)} bytes.`) : pieces;
}

function textOf(value: Scalar): string {
  const pieces = piecesOf(value);
  if (pieces.every((piece) => typeof piece === "string")) return pieces.join("");
  return refuse("${{ sweep }} works only in a job's dir, env, outputs and publish. In shell code, use the variable.");
}

function oneLine(text: string): string {
  if (text.trim() === "") refuse("is empty.");
  return /\p{Cc}/u.test(text) ? refuse(`${quoted(text)} must be one line, without control characters.`) : text;
}

export const text = scalar("text", anyScalar, textOf);

/** Text that may hold `${{ sweep.x }}`. */
export const template = scalar("text", anyScalar, piecesOf);

/** What may end up in a scheduler's directive. */
export const line = scalar("text", anyScalar, (value) => oneLine(textOf(value)));

export const code = scalar("shell code", { type: "string" }, (value) => {
  const source = typeof value === "string" ? value : value.source;
  const [found, name] = /\$\{\{\s*(?:inputs|sweep)\.([\w-]+)\s*\}\}/.exec(source) ?? [];
  if (found) refuse(`${found} is not filled in within shell code. Write "$${name}": the value is in that variable.`);
  return source.trim() === "" ? refuse("is empty.") : source;
});

export const matching = (pattern: RegExp, what: string) =>
  scalar(what, { type: "string" }, (value) => {
    const found = oneLine(textOf(value));
    return pattern.test(found) ? found : refuse(`${quoted(found)} is not ${what}.`);
  });

export const webUrl = matching(/^https?:\/\/[^\s/]+\S*$/, "an https:// URL");

export const integer = (minimum: number, maximum = 1_000_000) =>
  scalar("a whole number", orExpression({ type: "integer", minimum, maximum }), (value) => {
    const found = textOf(value).trim();
    if (!/^[-+]?\d+(\.0+)?$/.test(found)) refuse(`${quoted(found)} is not a whole number.`);
    if (Number(found) < minimum) refuse(`must be at least ${minimum}, not ${found}.`);
    return Number(found) > maximum
      ? refuse(`${quoted(found)} is above the limit of ${number(maximum)}.`)
      : Number(found);
  });

export const truthOf = (word: string): boolean | undefined =>
  /^(true|yes|on|false|no|off)$/i.test(word) ? /^(true|yes|on)$/i.test(word) : undefined;

export const flag = scalar("true or false", orExpression({ type: "boolean" }), (value) => {
  const found = textOf(value);
  return truthOf(found) ?? refuse(`${quoted(found)} is not true or false.`);
});

export const choice = <const Options extends (string | boolean)[]>(...options: Options) =>
  scalar(`one of ${options.join(", ")}`, orExpression({ enum: options }), (value): Options[number] => {
    const found = textOf(value);
    const option = options.find((each) => each === found || each === truthOf(found));
    return option ?? refuse(`unknown value ${quoted(found)}. ${suggestion(found, options.map(String))}`);
  });

export const time = scalar("a time", { type: "string", examples: ["30m", "12:00:00"] }, (value) =>
  parseTime(textOf(value)),
);

export const size = scalar("a size", { type: "string", examples: ["512M", "8G"] }, (value) => parseSize(textOf(value)));

/** A map with these keys and no others. The message of an unknown key is the list of known ones, to suggest from. */
export const map = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: ({ code }) => (code === "unrecognized_keys" ? Object.keys(shape).join() : undefined),
  });

/** A map whose keys the user chooses. */
export const named = <Item extends z.ZodType>(rule: NameRule, item: Item) =>
  z.record(
    z.string().refine((name) => !rule(name), { error: ({ input }) => rule(String(input)) }),
    item,
  );

/** A list, its only item, or nothing. */
export const list = <Item extends z.ZodType>(item: Item) =>
  z.union([z.array(item), item.transform((only) => [only]), z.null().transform((): z.output<Item>[] => [])]);

/** A key with nothing under it, as when all of that is commented out, is an empty map. */
export const orEmpty = <Fields extends z.ZodType>(fields: Fields) =>
  z.union([fields, z.null().transform(() => fields.parse({}))]);

export const secret = map({
  secret: matching(/^\w[\w.-]*(\/\w[\w.-]*)*$/, 'a secret\'s name: letters, digits, "_", "-", "." and "/"').describe(
    "A parameter under the stage's prefix on AWS; MUSTER_SECRET_<NAME> on this machine",
  ),
});
