import type { Field } from "../field.ts";
import { combine, descend, type Functions } from "../functions.ts";
import { markSecret } from "../secrets.ts";
import { givenInput, missingInput, type Source, warnOfUnknownInputs } from "../source.ts";

/** Heat's intrinsic functions, over a template's parameters once they have been checked. */
export function functionsOf(root: Field, source: Source): Functions {
  const declared = [...root.get("parameters").entries()];
  // An environment file has the values under one of these keys.
  const { parameters, parameter_defaults, ...loose } = source.inputs;
  const given = { ...source, inputs: Object.assign({}, parameter_defaults, parameters, loose) };
  const values = new Map(declared.map(([name, parameter]) => [name, parameterValue(name, parameter, given)]));
  warnOfUnknownInputs(given, values.keys(), root);
  return {
    get_param(path) {
      const [name, ...steps] = path.items();
      const value = values.get(name?.marked() ?? "");
      return value ? descend(value, steps) : path.faulty(`no parameter is named "${name?.marked()}".`);
    },
    get_file(path) {
      const text = source.read(path.marked());
      return text === undefined ? path.faulty(`${path.marked()} is not there.`) : path.with(text);
    },
    list_join(call) {
      const [separator, ...lists] = call.items();
      const parts = lists.flatMap((list) => list.items());
      return combine(call, parts, (texts) => texts.join(separator?.marked()));
    },
    str_replace(call) {
      // Heat replaces the longest keys first.
      const params = [...call.get("params").entries()].toSorted(([a], [b]) => b.length - a.length);
      return combine(call, [call.get("template"), ...params.map(([, value]) => value)], ([template = "", ...texts]) =>
        params.reduce((text, [key], position) => text.split(key).join(texts[position]), template),
      );
    },
  };
}

function parameterValue(name: string, parameter: Field, source: Source): Field {
  if (parameter.get("hidden").flag()) return markSecret(name, parameter);
  const fallback = parameter.get("default");
  const value =
    givenInput(source, name, parameter) ?? (fallback.value === undefined ? missingInput(name, parameter) : fallback);
  if (value.origin.faults) value.error("is required.");
  if (typeof value.value !== "string") return value;
  const text = value.value;
  if (parameter.get("type").text() === "number" && !/^-?\d+(\.\d+)?$/.test(text))
    return refused(value, `"${text}" is not a number.`);
  const [broken] = parameter
    .get("constraints")
    .items()
    .flatMap((constraint) => breach(text, constraint) ?? []);
  return broken ? refused(value, `"${text}" ${broken}.`) : value;
}

/** Reported once, however often it is read. */
function refused(value: Field, message: string): Field {
  value.error(message);
  return value.faulty(message);
}

/** How a value breaks a constraint, if it does. A `custom_constraint` is a question for OpenStack, and is not asked. */
function breach(text: string, constraint: Field): string | undefined {
  const allowed = constraint
    .get("allowed_values")
    .items()
    .map((item) => item.marked());
  if (allowed.length > 0 && !allowed.includes(text)) return `is not one of ${allowed.join(", ")}`;
  const pattern = constraint.get("allowed_pattern");
  if (pattern.given && !matches(text, pattern)) return `does not match ${pattern.text()}`;
  const step = constraint.get("modulo").get("step").integer(1);
  const offset = constraint.get("modulo").get("offset").integer() ?? 0;
  if (step && Number(text) % step !== offset) return `is not ${offset} more than a multiple of ${step}`;
  return (
    outside(Number(text), constraint.get("range"), "") ?? outside(text.length, constraint.get("length"), " characters")
  );
}

function matches(text: string, pattern: Field): boolean {
  try {
    return new RegExp(`^(?:${pattern.text()})$`).test(text);
  } catch {
    pattern.warn("is a pattern that only Python can read, and is not checked.");
    return true;
  }
}

function outside(amount: number, bounds: Field, unit: string): string | undefined {
  const [min, max] = [bounds.get("min").text(), bounds.get("max").text()];
  if (min && amount < Number(min)) return `is below the minimum of ${min}${unit}`;
  return max && amount > Number(max) ? `is above the maximum of ${max}${unit}` : undefined;
}
