import { getManifest } from "#core/api/manifest";
import type { Manifest } from "#web/source";
import { call } from "../client.ts";

const most = 10_000;

/** As much of a run's manifest as is worth holding in a page. */
export async function firstFiles(id: string): Promise<Manifest> {
  const files: Manifest["files"] = [];
  for (let from = 0; ; ) {
    const page = await call(getManifest, { id, from, limit: 2000 });
    files.push(...page.files);
    if (page.next === undefined || files.length >= most) return { files, total: page.total };
    from = page.next;
  }
}
