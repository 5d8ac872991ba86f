/** Each format by a top-level key that a workflow never has. */
const marks = {
  cloudify: "tosca_definitions_version|node_templates",
  heat: "heat_template_version",
  openpai: "taskRoles",
  nni: "trial",
};

export type Format = keyof typeof marks;

/** Looks at the text without parsing it, since every `muster run` asks. */
export function formatOf(text: string): Format | undefined {
  const body = text.replace(/^[ \t]*(#|\/\/|---|%YAML|```).*/gm, "");
  const isJson = body.trimStart().startsWith("{");
  const indent = /^( *)\S/m.exec(body)?.[1] ?? "";
  const has = (keys: string) =>
    new RegExp(`${isJson ? "[{,]\\s*" : `^${indent}`}["']?(${keys})["']?\\s*:`, "m").test(body);
  if (has("jobs")) return undefined;
  return (["cloudify", "heat", "openpai", "nni"] as const).find((format) => has(marks[format]));
}

export function isForeign(text: string): boolean {
  return formatOf(text) !== undefined;
}
