import { pollRun } from "#core/api/runs";
import { runView } from "#core/run/view";
import { resolveRunId } from "#services/run-lists";
import { loadRun, runVersion } from "#services/runs";
import { route } from "../route.ts";

export const handler = route(pollRun, async ({ id: prefix, since }, stage) => {
  const id = await resolveRunId(stage, prefix);
  if (since !== undefined && since === (await runVersion(stage, id))) return null;
  return runView(await loadRun(stage, id));
});
