import { getRuns } from "#core/api/runs";
import { listRuns } from "#services/run-lists";
import { route } from "../route.ts";

export const handler = route(getRuns, async ({ limit }, stage) => ({ runs: await listRuns(stage, limit) }));
