import { COLLECTION_STYLE, CORE_SCHEMA, dump, type Node, visit } from "js-yaml";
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
  return `# Imported from ${from.replace(/\s+/g, " ")}.\n\n${spaced(yamlOf(Object.assign(head, body)))}`;
}

function tidy(value: unknown, fill: (input: KeptInput) => Scalar): unknown {
  if (value instanceof KeptInput) return fill(value);
  if (typeof value !== "object" || value === null) return value;
  const members = Object.entries(value).map(([key, member]) => [key, tidy(member, fill)] as const);
  const kept = members.filter(([, member]) => member !== undefined);
  if (kept.length === 0) return undefined;
  return Array.isArray(value) ? kept.map(([, member]) => member) : Object.fromEntries(kept);
}

function yamlOf(workflow: object): string {
  return dump(workflow, {
    schema: CORE_SCHEMA,
    lineWidth: -1,
    quoteStyle: "double",
    transform: (documents) =>
      visit(documents, (node, { depth }) => {
        if ("items" in node && fitsOneLine(node, depth)) node.style = COLLECTION_STYLE.FLOW;
      }),
  });
}

/** Short collections of plain values do, but for the maps that hold a workflow's, a cluster's or a job's own keys. */
function fitsOneLine(node: Extract<Node, { items: unknown }>, depth: number): boolean {
  const members = node.kind === "sequence" ? node.items : node.items.flatMap(({ key, value }) => [key, value]);
  const texts = members.map((member) => (member.kind === "scalar" ? member.value : "\n")).join(", ");
  if (/\n|\$\{/.test(texts)) return false;
  return node.kind === "sequence" ? texts.length < 80 || members.length > 20 : texts.length < 80 && depth > 2;
}

/** A blank line sets off each cluster and job. */
function spaced(yaml: string): string {
  const sections = /^(clusters|jobs):\n((?: .*\n|\n)*)/gm;
  return yaml.replace(sections, (_, key, members) => `\n${key}:\n${members.replace(/\n(?= {2}\S)/g, "\n\n")}`);
}
