import prettyBytes from "pretty-bytes";
import { getManifest, type ManifestEntry } from "#core/api/manifest";
import { call } from "../client.ts";
import type { JsonOption } from "../options.ts";
import { print, printJson, table } from "../output.ts";
import { oneLine } from "../runs/phrases.ts";

function row({ path, size, sha256 = "", job, task, to = "saved for muster fetch" }: ManifestEntry): string[] {
  return [oneLine(path), prettyBytes(size), sha256.slice(0, 12), job, String(task ?? ""), oneLine(to)];
}

export async function manifest(id: string, { job, json }: JsonOption & { job?: string }): Promise<void> {
  const files: ManifestEntry[] = [];
  for (let from: number | undefined = 0; from !== undefined; ) {
    const page: { files: ManifestEntry[]; next?: number } = await call(getManifest, { id, job, from, limit: 2000 });
    files.push(...page.files);
    from = page.next;
  }
  if (json) printJson({ files });
  else if (files.length === 0) print("Nothing has been published or saved.");
  else print(table([["FILE", "SIZE", "SHA-256", "JOB", "TASK", "WHERE"], ...files.map(row)]));
}
