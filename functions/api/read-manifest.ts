import { getManifest } from "#core/api/manifest";
import { readManifest } from "#services/results/manifest";
import { resolveRunId } from "#services/run-lists";
import { route } from "../route.ts";

export const handler = route(getManifest, async ({ id, job, from, limit }, stage) => {
  const all = await readManifest(stage, await resolveRunId(stage, id));
  const files = all.filter((file) => job === undefined || file.job === job);
  const next = from + limit < files.length ? from + limit : undefined;
  return { files: files.slice(from, from + limit), total: files.length, next };
});
