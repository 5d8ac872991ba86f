import { posix } from "node:path";
import { leavesFolder } from "#core/workflow/files";
import type { Field } from "../field.ts";
import { shellCode } from "../secrets.ts";
import { doubleQuoted, isSimple, withInput } from "../shell-words.ts";
import type { Source } from "../source.ts";
import type { Env } from "../workflow.ts";

/** The bootstrap and revert scripts stay files of their own, and are called with the deployment's inputs. */
export function deploymentOf(deployment: Field, job: string, source: Source, env: Env) {
  const args = deployment
    .get("inputs")
    .items()
    .map((input) => argumentOf(input, env));
  const files: string[] = [];

  function call(field: Field, phase: string): string | undefined {
    const written = field.text();
    // Croupier takes a value that starts with `#` for the script itself.
    const isInline = written?.startsWith("#");
    const file = written && isInline ? { path: `${phase}_${job}.sh`, text: written } : localFile(field, source);
    if (!file) return undefined;
    if (!isInline) files.push(file.path);
    const interpreter = /^#!(.+)/.exec(file.text)?.[1]?.trim() ?? "bash";
    const command = [interpreter, /^[\w./-]+$/.test(file.path) ? file.path : doubleQuoted(file.path), ...args].join(
      " ",
    );
    const lines = isInline ? [withInput(`cat > ${file.path}`, file.text), command] : [command];
    const readsWorkdir = `${file.text} ${command}`.includes("CURRENT_WORKDIR");
    return [...(readsWorkdir ? ['export CURRENT_WORKDIR="$PWD"'] : []), ...lines].join("\n");
  }

  const bootstrap = call(deployment.get("bootstrap", "file"), "bootstrap");
  const revert = call(deployment.get("revert"), "revert");
  deployment.warnOfRest();
  return { bootstrap, revert, files };
}

export function localFile(field: Field, source: Source): { path: string; text: string } | undefined {
  const written = field.text();
  if (written === undefined) return undefined;
  const path = posix.normalize(written);
  if (leavesFolder(path)) return field.error(`${written} is outside the blueprint's folder.`);
  const text = source.read(path);
  return text === undefined ? field.error(`${path} is not there. It belongs beside the blueprint.`) : { path, text };
}

/** The plugin spelled values as Python does and quoted only those with spaces, so `$VARS` and inner quotes count. */
function argumentOf(input: Field, env: Env): string {
  const text = input.marked();
  if (typeof input.value === "boolean") return input.value ? "True" : "False";
  const isOneWord = /^([^\s#]\S*|"[^"]*")$/.test(text) && isSimple(text);
  return shellCode(input, env, isOneWord ? text : doubleQuoted(text));
}
