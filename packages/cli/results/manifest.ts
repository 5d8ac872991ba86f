import prettyBytes from "pretty-bytes";
import type { ManifestEntry } from "#core/api/manifest";
import type { JsonOption } from "../options.ts";
import { oneLine, print, printJson, table } from "../output.ts";
import { findFiles } from "../runs/find.ts";

function row({ path, size, sha256 = "", job, task, to = "saved for muster fetch" }: ManifestEntry): string[] {
  return [oneLine(path), prettyBytes(size), sha256.slice(0, 12), job, String(task ?? ""), oneLine(to)];
}

export async function manifest(id: string, { job, json }: JsonOption & { job?: string }): Promise<void> {
  const { files } = await findFiles(id, { job });
  if (json) printJson({ files });
  else if (files.length === 0) print("Nothing has been published or saved.");
  else print(table([["FILE", "SIZE", "SHA-256", "JOB", "TASK", "WHERE"], ...files.map(row)]));
}
