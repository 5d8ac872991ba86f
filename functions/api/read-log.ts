import { getLog } from "#core/api/logs";
import { findLog } from "#core/run/logs";
import { askForPiece, collectPiece } from "#services/logs/live";
import { resolveRunId } from "#services/run-lists";
import { loadRun } from "#services/runs";
import { route } from "../route.ts";

export const handler = route(getLog, async (request, stage) => {
  const { id, ticket, stream, tail } = request;
  if (ticket) return (await collectPiece(stage, ticket, request)) ?? { ticket };
  const snapshot = await loadRun(stage, await resolveRunId(stage, id));
  const { job, path, facts } = findLog(snapshot, request);
  if (!path) return { ...facts, size: 0, next: 0, text: tail ? "" : undefined };
  const file = `${path}.${stream === "stdout" ? "out" : "err"}`;
  return askForPiece(stage, snapshot.run, { cluster: job.cluster, file, facts }, request);
});
