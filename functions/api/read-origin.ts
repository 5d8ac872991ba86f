import { getOrigin } from "#core/api/resume";
import { resolveRunId } from "#services/run-lists";
import { loadRun } from "#services/runs";
import { route } from "../route.ts";

export const handler = route(
  getOrigin,
  async ({ id }, stage) => (await loadRun(stage, await resolveRunId(stage, id))).plan.origin ?? {},
);
