import type { z } from "zod";
import type { Submission } from "../api/submission.ts";
import { number } from "../counts.ts";
import { limits } from "./limits.ts";
import { valueName } from "./names.ts";
import { quoted, suggestion } from "./problems.ts";
import { Inputs, withExpressions } from "./reading/expressions.ts";
import type { Place } from "./reading/place.ts";
import { truthOf } from "./schema/fields.ts";
import { InputFields } from "./schema/workflow.ts";

const types = {
  string: { what: "text", accepts: () => true },
  integer: { what: "a whole number", accepts: (value: string) => /^[-+]?\d+$/.test(value) },
  number: { what: "a number", accepts: (value: string) => /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(value) },
  boolean: { what: "true or false", accepts: (value: string) => truthOf(value) !== undefined },
};

/** Each declared input's value: the one given, or else its default, which may use the inputs above it. */
export function resolveInputs(section: Place, given: Submission["inputs"] = {}, earlier = {}): Inputs {
  const values: typeof given = { ...earlier, ...given };
  const inputs = new Inputs();
  for (const [name, place] of section.entries()) {
    place.refuseKey(valueName(name));
    const written = typeof place.value === "string" ? { default: place.value } : place.value;
    const declaration = place.holding(withExpressions(written, inputs));
    const input = declaration.read(InputFields);
    const value = Object.hasOwn(values, name) ? String(values[name]) : input.default;
    const wrongDefault = input.default === undefined ? undefined : fault(input.default, input);
    const wrong = value === undefined ? undefined : fault(value, input);
    if (wrongDefault) place.at("default").refuse(wrongDefault);
    if (wrong && value !== input.default) place.refuseKey(wrong);
    if (value === undefined && !declaration.has("default") && !Array.isArray(place.value)) {
      const about = input.description ? ` (${input.description.trim()})` : "";
      place.refuseKey(`is required${about}. Give it with -i ${name}=${input.choices?.join("|") ?? "VALUE"}`);
    }
    inputs.set(name, wrong ? undefined : value);
  }
  for (const name of Object.keys(given)) {
    if (!inputs.has(name))
      section.refuseKey(`unknown input ${quoted(name)} was given. ${suggestion(name, [...inputs.keys()])}`);
  }
  return inputs;
}

function fault(value: string, { type = "string", choices }: z.output<typeof InputFields>): string | undefined {
  if (value.includes("\0")) return "a value cannot hold a NUL character.";
  if (Buffer.byteLength(value) > limits.valueBytes)
    return `is longer than the limit of ${number(limits.valueBytes)} bytes.`;
  if (choices && !choices.includes(value)) return `${quoted(value)} is not one of ${choices.join(", ")}.`;
  return types[type].accepts(value) ? undefined : `${quoted(value)} is not ${types[type].what}.`;
}
