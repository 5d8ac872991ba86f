import type { Field } from "../field.ts";
import { combine, descend, evaluate, type Functions } from "../functions.ts";
import { markSecret, soundsSecret } from "../secrets.ts";
import { givenInput, missingInput, type Source } from "../source.ts";
import { nameFrom } from "../workflow.ts";
import type { Blueprint, Template } from "./blueprint.ts";
import { kindOf, managerOf } from "./graph.ts";

/** Works out Cloudify's intrinsic functions. */
export class Evaluation {
  /** Every input that the blueprint declares or asks for. */
  readonly inputNames: Set<string>;
  private readonly underWay = new Set<Field>();

  constructor(
    private readonly blueprint: Blueprint,
    private readonly source: Source,
  ) {
    this.inputNames = new Set(blueprint.inputs.keys());
  }

  properties(template: Template): Field {
    const entries = [...template.properties].map(([key, field]) => [key, this.value(field, template)] as const);
    const properties = template.field.get("properties").with(new Map(entries));
    // A derived type's own properties are there for get_property.
    properties.accept(...template.derivedTypes.flatMap((type) => [...type.get("properties").entries().keys()]));
    return properties;
  }

  /** What the names of a manager's jobs start with. */
  jobPrefix(manager: Template): Field {
    const prefix = manager.properties.get("job_prefix");
    return prefix
      ? this.value(prefix, manager)
      : manager.field.with(manager.type.startsWith("hpc.") ? "cfyhpc" : "croupier");
  }

  private value(field: Field, self?: Template): Field {
    if (this.underWay.has(field)) return field.faulty("refers to itself.");
    this.underWay.add(field);
    const functions: Functions = {
      concat: (parts) => combine(parts, parts.items(), (texts) => texts.join("")),
      get_input: (path) => hidingSecrets(path, this.input(path)),
      get_property: (path) => hidingSecrets(path, this.property(path, self)),
      get_attribute: (path) => hidingSecrets(path, this.property(path, self)),
      get_secret: (name) => this.secret(name),
    };
    const value = evaluate(field, functions);
    this.underWay.delete(field);
    return value;
  }

  private input(path: Field): Field {
    const [first, ...steps] = path.items();
    const name = first?.marked() ?? "";
    this.inputNames.add(name);
    const declared = this.blueprint.inputs.get(name);
    const fallback = declared && defaultOf(declared.get("default"));
    const value = givenInput(this.source, name, path) ?? (fallback && this.value(fallback));
    if (!value) return missingInput(name, declared ?? path);
    if (value.origin.faults) return value;
    const description = declared?.get("description").text()?.replace(/\s+/g, " ");
    return descend(value.with(value.value, { input: { name, description } }), steps);
  }

  /** Cloudify looks for an attribute among the properties too, and `job_name` is the one that jobs add. */
  private property(path: Field, self?: Template): Field {
    const [node, property, ...steps] = path.items();
    const [name, key] = [node?.marked() ?? "", property?.marked() ?? ""];
    const template = name === "SELF" ? self : this.blueprint.templates.get(name);
    if (!template) return path.faulty(`no node is named "${name}".`);
    const field = template.properties.get(key);
    if (field) return descend(this.value(field, template), steps);
    const manager = key === "job_name" && kindOf(template) === "job" && managerOf(template, this.blueprint);
    if (manager) return combine(path, [this.jobPrefix(manager)], ([prefix]) => prefix + nameFrom(template.name));
    return path.faulty(`${template.name} has no "${key}" that is known before it runs.`);
  }

  /** Cloudify's secret store also holds host and user names. An input of the same name gives those. */
  private secret(path: Field): Field {
    const name = path
      .items()
      .map((step) => step.marked())
      .join("_");
    this.inputNames.add(name);
    if (!/(host|hostname|user|username|port|url|entrypoint|partition|account)$/i.test(name))
      return markSecret(name, path);
    return givenInput(this.source, name, path) ?? missingInput(name, path);
  }
}

function hidingSecrets(path: Field, value: Field): Field {
  const name = path.items().at(-1)?.marked() ?? "";
  const isText = typeof value.value === "string" || value.origin.faults;
  return soundsSecret(name) && value.given && isText ? markSecret(name, path) : value;
}

/** The MSO4SC portal's `INPUT:` and `REPLACE:` describe a form. They are no default, unless the form has one. */
function defaultOf(field: Field): Field | undefined {
  const { value } = field;
  if (!(value instanceof Map)) return value === undefined ? undefined : field;
  const form = value.get("INPUT");
  if (form) return defaultOf(form.get("default"));
  if (value.has("REPLACE")) return undefined;
  const members = [...value].map(([key, member]) => [key, member.given ? defaultOf(member) : member] as const);
  const complete = members.flatMap(([key, member]) => (member ? [[key, member] as const] : []));
  return complete.length === members.length ? field.with(new Map(complete)) : undefined;
}
