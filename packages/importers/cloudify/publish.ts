import { posix } from "node:path";
import { leavesFolder } from "#core/workflow/files";
import type { Field } from "../field.ts";
import { secretIn, secretReference } from "../secrets.ts";
import { doubleQuoted } from "../shell-words.ts";
import { keep, type Section } from "../workflow.ts";

/** `copies` is shell code that brings files from elsewhere on the cluster into the run's folder. */
export function publishingOf(list: Field, ckanSecrets: Map<string, string>): { publish: Section[]; copies: string[] } {
  const copies: string[] = [];
  const publish = list.items().flatMap((entry) => {
    const ckan = ckanOf(entry, ckanSecrets);
    if (!ckan) return [];
    const field = entry.get("file_path");
    const path = field.required()?.replace(/^(\$CURRENT_WORKDIR|\$\{CURRENT_WORKDIR\}|\.)\/+/, "") ?? "";
    entry.warnOfRest();
    if (!leavesFolder(path) && !path.includes("$")) return { path, ckan };
    const name = posix.basename(path);
    if (name.includes("$")) field.error("a published file's own name cannot hold a variable.");
    copies.push(
      `install -D -m 644 ${doubleQuoted(path.replace(/^~\//, "$HOME/"))} ${doubleQuoted(`published/${name}`)}`,
    );
    return { path: `published/${name}`, ckan };
  });
  return { publish, copies };
}

/** Up to plugin 1.4 an entry is flat. From 2.0 its `dataset` holds the type, the server and the id. */
function ckanOf(entry: Field, secrets: Map<string, string>): Section | undefined {
  const dataset = entry.get("dataset");
  const isFlat = entry.get("entrypoint").given || !(dataset.value instanceof Map);
  const id = isFlat ? dataset : dataset.get("dataset").get("id");
  if (!id.given) return dataset.warn("names no dataset, so this file is not published.");
  const [type, server] = isFlat ? [entry.get("type"), entry] : [dataset.get("type"), dataset.get("config")];
  if ((type.text() ?? "ckan").toLowerCase() !== "ckan") type.error("the only repository is CKAN.");
  const url = server.get("entrypoint").required()?.replace(/\/+$/, "");
  const key = server.get("key", "api_key");
  const identity = `${url} ${key.value}`;
  const name = secretIn(key) ?? secrets.get(identity) ?? (secrets.size === 0 ? "ckan" : `ckan-${secrets.size + 1}`);
  secrets.set(identity, name);
  return {
    url,
    dataset: keep(id, (field) => field.text()),
    token: secretReference(name, key, "the CKAN key"),
    name: entry.get("name").text(),
    description: entry.get("description").text(),
  };
}
