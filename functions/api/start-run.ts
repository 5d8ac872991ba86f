import { postRun } from "#core/api/runs";
import { runView } from "#core/run/view";
import { startRun } from "#services/lifecycle";
import { route } from "../route.ts";

export const handler = route(postRun, async (submission, stage, { identity, idempotencyKey }) =>
  runView(await startRun(stage, submission, { startedBy: identity, key: idempotencyKey })),
);
