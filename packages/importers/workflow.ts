import { Document, isPair, isScalar, visit } from "yaml";
import { slug } from "#core/workflow/names";
import type { Field } from "./field.ts";
import type { Report } from "./report.ts";

/** A part of a workflow file. Its undefined and empty members are not printed. */
export type Section = Record<string, unknown>;

export type Env = Record<string, string | number | { secret: string } | undefined>;

export interface Translation {
  /** What the source was, for the comment at the top. */
  from: string;
  workflow: Section;
  simulate?: boolean;
}

type Scalar = string | number;

/** A value that can stay an input of the new workflow. */
export class KeptInput {
  constructor(
    readonly name: string,
    readonly declaration: { default: Scalar; description?: string },
  ) {}
}

/** Translates a field, and keeps it as an input if it was one. */
export function keep(field: Field, translate: (field: Field) => Scalar | undefined): KeptInput | Scalar | undefined {
  const { input } = field.origin;
  // Inputs become variables of every job, so only names that cannot be a shell's own are kept.
  if (!input || !field.given || !/^[a-z][a-z0-9_]*$/.test(input.name)) return translate(field);
  const wasInlined = field.report.inlined.has(input.name);
  const value = translate(field);
  if (!wasInlined) field.report.inlined.delete(input.name);
  return value === undefined ? value : new KeptInput(input.name, { default: value, description: input.description });
}

export function plainValue(value: KeptInput | Scalar | undefined): Scalar | undefined {
  return value instanceof KeptInput ? value.declaration.default : value;
}

/** A name that a workflow, cluster or job may have. */
export function nameFrom(text: string): string {
  return slug(text, /[^\w.-]+/, "-").replace(/^(?!\w)/, "_");
}

export function print({ from, workflow: { name, ...rest } }: Translation, { inlined }: Report): string {
  const inputs: Record<string, KeptInput["declaration"]> = {};
  // An input that is also written into a command must not be changeable in one place alone.
  const body = tidy(rest, ({ name, declaration }) => {
    if (inlined.has(name)) return declaration.default;
    inputs[name] ??= declaration;
    return inputs[name].default === declaration.default ? `\${{ inputs.${name} }}` : declaration.default;
  });
  const declared = Object.entries(inputs).map(([name, input]) => [name, input.description ? input : input.default]);
  const head = declared.length > 0 ? { name, inputs: Object.fromEntries(declared) } : { name };
  const document = new Document(Object.assign(head, body), { aliasDuplicateObjects: false });
  document.commentBefore = ` Imported from ${from.replace(/\s+/g, " ")}.`;
  layOut(document);
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

function tidy(value: unknown, fill: (input: KeptInput) => Scalar): unknown {
  if (value instanceof KeptInput) return fill(value);
  if (typeof value !== "object" || value === null) return value;
  const members = Object.entries(value).map(([key, member]) => [key, tidy(member, fill)] as const);
  const kept = members.filter(([, member]) => member !== undefined);
  if (kept.length === 0) return undefined;
  return Array.isArray(value) ? kept.map(([, member]) => member) : Object.fromEntries(kept);
}

/** Short collections of plain values go on one line, and a blank line sets off each cluster and job. */
function layOut(document: Document): void {
  const isPlain = (node: unknown) => isScalar(node) && !/\n|\$\{/.test(String(node.value));
  const isSection = (node: unknown) => isPair(node) && /^(clusters|jobs)$/.test(String(node.key));
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isPlain) && (String(list).length < 90 || list.items.length > 20);
    },
    Map(_, map, path) {
      map.flow = path.length > 5 && map.items.every(({ value }) => isPlain(value)) && String(map).length < 90;
    },
    Pair(position, pair, path) {
      const startsSection = path.length === 2 && isSection(pair);
      const isMember = path.length === 4 && isSection(path[2]);
      if (isScalar(pair.key)) pair.key.spaceBefore = startsSection || (isMember && position !== 0);
    },
  });
}
