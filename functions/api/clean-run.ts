import { postClean } from "#core/api/resume";
import { cleanRun } from "#services/cleaning";
import { resolveRunId } from "#services/run-lists";
import { route } from "../route.ts";

export const handler = route(postClean, async (request, stage) =>
  cleanRun(stage, await resolveRunId(stage, request.id), request),
);
