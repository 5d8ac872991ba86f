import { posix } from "node:path";
import type { Field } from "../field.ts";
import { parse } from "../parse.ts";
import type { Source } from "../source.ts";

export interface Template {
  name: string;
  field: Field;
  /** The plugin's type that it is, or derives from. */
  type: string;
  /** Not yet evaluated: the template's own over the defaults of its types. */
  properties: Map<string, Field>;
  /** The blueprint's own types that it derives from. */
  derivedTypes: Field[];
}

export interface Blueprint {
  inputs: Map<string, Field>;
  templates: Map<string, Template>;
}

/** Cloudify's own types and those of its plugins, which are known without reading them. */
const knownImport = /^plugin:|(^|\/)(plugin|cfy_types|im)\.ya?ml$|(^https?:.*|^cloudify)\/types\.ya?ml$/;
const pluginType =
  /^(cloudify\.|im\.nodes\.|(hpc|croupier)\.nodes\.(Compute|WorkloadManager|InfrastructureInterface|job|Job|singularity_job|SingularityJob)$)/;

/** Joins a blueprint with its imports, and gives each node template what its types provide. */
export function loadBlueprint(root: Field, source: Source): Blueprint {
  const files = withImports(root, ".", source, new Set([posix.basename(source.filename)]));
  const section = (name: string) => new Map(files.flatMap((file) => [...file.get(name).entries()]));
  const [inputs, types, templates] = [section("inputs"), section("node_types"), section("node_templates")];
  for (const file of files) {
    file.accept(
      "tosca_definitions_version",
      "description",
      "dsl_definitions",
      "data_types",
      "relationships",
      "outputs",
    );
    file.warnOfRest();
  }
  return { inputs, templates: new Map([...templates].map(([name, field]) => [name, templateOf(name, field, types)])) };
}

function withImports(file: Field, folder: string, source: Source, seen: Set<string>): Field[] {
  const imported: Field[] = [];
  for (const entry of file.get("imports").items()) {
    const name = entry.required() ?? "";
    const path = posix.join(folder, name);
    if (!name || knownImport.test(name) || seen.has(path)) continue;
    seen.add(path);
    const text = name.includes("://") ? undefined : source.read(path);
    if (text === undefined) {
      reportAbsent(entry, name);
      continue;
    }
    const parsed = parse(posix.join(posix.dirname(source.filename), path), text, file.report);
    imported.push(...withImports(parsed, posix.dirname(path), source, seen));
  }
  return [...imported, file];
}

/** Deploy scripts used to copy the declarations of inputs in. Any other local file might hold jobs. */
function reportAbsent(entry: Field, name: string): void {
  if (name.includes("://")) entry.warn("is not downloaded. If it is needed, save it here and import that copy.");
  else if (/inputs/.test(name)) entry.warn(`${name} is not there, so the inputs that it declares have no defaults.`);
  else entry.error(`${name} is not there.`);
}

function templateOf(name: string, field: Field, types: Map<string, Field>): Template {
  const derivedTypes: Field[] = [];
  let type = field.get("type").required() ?? "";
  for (let own = types.get(type); own && !pluginType.test(type); own = types.get(type)) {
    if (derivedTypes.includes(own)) {
      own.error("derives from itself.");
      break;
    }
    derivedTypes.unshift(own);
    type = own.get("derived_from").text() ?? "cloudify.nodes.Root";
  }
  const declared = derivedTypes.flatMap((own) => [...own.get("properties").entries()]);
  const defaults = declared.map(([key, property]) => [key, property.get("default")] as const);
  const properties = new Map([
    ...defaults.filter(([, value]) => value.value !== undefined),
    ...field.get("properties").entries(),
  ]);
  return { name, field, type, properties, derivedTypes };
}
