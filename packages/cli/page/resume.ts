import { randomUUID } from "node:crypto";
import { postResume, type Resumption, whyRedone } from "#core/api/resume";
import { redeem } from "#core/api/tickets";
import type { Preview } from "#web/api";
import { call } from "../client.ts";
import { ownEnvironment, withEnvironment } from "../environment.ts";

/** Resumes a run as it last ran. The run keeps the environment that it is given until it ends. */
export async function resumeUnchanged(id: string, dryRun: boolean): Promise<Preview> {
  const idempotencyKey = randomUUID();
  const ask = (environment?: string) =>
    redeem<Resumption>((ticket) => call(postResume, { id, dryRun, environment, ticket }, { idempotencyKey }));
  const { redo, kept, warnings } = await (dryRun ? withEnvironment(ask) : ask(await ownEnvironment()));
  const rows = redo.map((row) => ({ job: row.job, tasks: row.tasks, why: whyRedone(row) }));
  return { redo: rows, kept, warnings };
}
