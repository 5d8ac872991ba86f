import { randomUUID } from "node:crypto";
import { postResume } from "#core/api/resume";
import { resumeRun } from "#services/resuming";
import { resolveRunId } from "#services/run-lists";
import { route } from "../route.ts";

export const handler = route(postResume, async (request, stage, { idempotencyKey = randomUUID() }) =>
  resumeRun(stage, await resolveRunId(stage, request.id), request, idempotencyKey),
);
