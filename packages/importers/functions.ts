import type { Field } from "./field.ts";

/** Each takes its argument, already evaluated, in the place of the call. */
export type Functions = Record<string, (argument: Field) => Field>;

/** Replaces each call, which in Cloudify and Heat alike is a map whose only key names a function. */
export function evaluate(field: Field, functions: Functions): Field {
  const { value } = field;
  if (Array.isArray(value)) return field.with(value.map((item) => evaluate(item, functions)));
  if (!(value instanceof Map)) return field;
  const entries = [...value].map(([key, item]) => [key, evaluate(item, functions)] as const);
  const [name = "", argument] = entries.length === 1 ? (entries[0] ?? []) : [];
  const call = Object.hasOwn(functions, name) ? functions[name] : undefined;
  if (!argument || !(call || name.startsWith("get_"))) return field.with(new Map(entries));
  if (!call) return field.faulty(`Muster cannot work out ${name}. Put its value here.`);
  const result = argument.origin.faults ? argument : call(field.with(argument.value));
  return field.with(result.value, result.origin);
}

/** Follows keys and list positions into a value. */
export function descend(from: Field, steps: Field[]): Field {
  return steps.reduce((field, step) => {
    if (field.origin.faults) return field;
    const { value } = field;
    const key = step.marked();
    const found = Array.isArray(value) ? value[Number(key)] : value instanceof Map ? value.get(key) : undefined;
    return found ?? step.faulty(`${field.path} has no "${key}".`);
  }, from);
}

/** Text made from several parts, which is faulty if any of them is. */
export function combine(at: Field, parts: Field[], join: (texts: string[]) => string): Field {
  const faults = parts.flatMap((part) => part.origin.faults ?? []);
  if (faults.length > 0) return at.with(undefined, { faults });
  const whole = parts.find((part) => typeof part.value === "object" && part.given);
  return whole?.faulty("must be text or a number.") ?? at.with(join(parts.map((part) => part.marked())));
}
