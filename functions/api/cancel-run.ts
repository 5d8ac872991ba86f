import { postCancel } from "#core/api/runs";
import { runView } from "#core/run/view";
import { cancelRun } from "#services/restarts";
import { resolveRunId } from "#services/run-lists";
import { route } from "../route.ts";

export const handler = route(postCancel, async ({ id }, stage) =>
  runView(await cancelRun(stage, await resolveRunId(stage, id))),
);
