import { secretVariable } from "#core/secrets";
import { type Field, secretMark } from "./field.ts";
import type { Env } from "./workflow.ts";

/** Whether an input, a property or a variable of this name holds something that must not be written down. */
export function soundsSecret(name: string): boolean {
  return /(password|passwd|passphrase|secret|token|apikey|(^|[_-])(pass|pwd|jwt|(?<!public.)key))$/i.test(name);
}

export function markSecret(name: string, at: Field): Field {
  return at.with(secretMark + name + secretMark);
}

/** The name of the secret that the field holds, if it holds one. */
export function secretIn({ value }: Field): string | undefined {
  return typeof value === "string" ? value.split(secretMark)[1] : undefined;
}

function variableOf(name: string): string {
  return name.replace(/\W/g, "_").toUpperCase();
}

/** A reference in place of the field's value, with a note on what to set. */
export function secretReference(name: string, at: Field, holding = "its value"): { secret: string } {
  const secret = name.replace(/[^\w-]/g, "-");
  at.warn(`is now the secret "${secret}". Set ${secretVariable(secret)} to ${holding} (on AWS, in Parameter Store).`);
  return { secret };
}

/** The field as shell code. Each secret in it becomes a variable, which is added to `env`. */
export function shellCode(field: Field, env: Env, text = field.marked()): string {
  return text.split(secretMark).reduce((code, piece, position) => {
    if (position % 2 === 0) return code + piece;
    const variable = variableOf(piece).replace(/^(?=\d)/, "_");
    env[variable] = secretReference(piece, field);
    const openQuote = /["']/.exec(code.replace(/\\.|'[^']*'|"(\\.|[^"\\])*"|(["']).*/gs, "$2"))?.[0] ?? "";
    return openQuote === '"' ? `${code}\${${variable}}` : `${code}${openQuote}"$${variable}"${openQuote}`;
  });
}
