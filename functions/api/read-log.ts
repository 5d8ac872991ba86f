import { getLog } from "#core/api/logs";
import { NotFoundError } from "#core/errors";
import { at } from "#core/plan";
import { findLog, ledgerPath } from "#core/run/logs";
import { askForPiece, collectPiece } from "#services/logs/live";
import { savedPiece } from "#services/logs/saved";
import { resolveRunId } from "#services/run-lists";
import { loadRun } from "#services/runs";
import { route } from "../route.ts";

/** Reads a log where it lies: on its cluster, or in the bucket once it has been saved from a provisioned one. */
export const handler = route(getLog, async (request, stage) => {
  const { id, ticket, tail } = request;
  if (ticket) return (await collectPiece(stage, ticket, request)) ?? { ticket };
  const snapshot = await loadRun(stage, await resolveRunId(stage, id));
  const { plan, run } = snapshot;
  const { job, file, facts } = findLog(snapshot, request);
  const empty = { ...facts, size: 0, next: request.offset, text: tail ? "" : undefined };
  if (!file) return empty;
  const { cluster } = job;
  const { removal, saving, phase } = at(run.clusters, cluster);
  if (removal === "done") throw new NotFoundError("This log was removed with the run's folder.");
  const isCurrent = file.startsWith(ledgerPath(run.generation, cluster));
  const isReleased = saving?.done || phase === "closing" || phase === "closed" || !isCurrent;
  if (!at(plan.clusters, cluster).provision || !isReleased)
    return askForPiece(stage, run, { cluster, file, facts }, request);
  const piece = await savedPiece(stage, { runId: run.id, cluster, file }, request);
  if (piece || saving?.done || !isCurrent) return { ...empty, ...piece };
  throw new NotFoundError(`This log could not be saved before the nodes of ${cluster} went.`);
});
