import { randomUUID } from "node:crypto";
import { getOrigin, postResume, type Resumption, whyRedone } from "#core/api/resume";
import { redeem } from "#core/api/tickets";
import { counted, number } from "#core/counts";
import { InputError } from "#core/errors";
import { call } from "../client.ts";
import { dropEnvironment, dropIfRefused, ownEnvironment } from "../environment.ts";
import type { WorkflowOptions } from "../options.ts";
import { note, print, printable, printJson, table, warn } from "../output.ts";
import { readWorkflow } from "../reading.ts";
import { type FollowOptions, follow } from "../runs/follow.ts";
import { completeSubmission } from "../submitting.ts";

interface ResumeOptions extends WorkflowOptions, FollowOptions {
  keep?: string[];
  redo?: string[];
  dryRun?: boolean;
}

async function changesIn(id: string, file: string | undefined, options: ResumeOptions) {
  if (file === undefined) {
    if (options.input || options.inputs || options.clusters || options.local)
      throw new InputError(`To change inputs or clusters, name the workflow too: muster resume ${id} FILE ...`);
    return { environment: await ownEnvironment() };
  }
  const reading = await readWorkflow(file, options, await call(getOrigin, { id }));
  const { environment, simulate, ...submission } = await completeSubmission(reading);
  return { environment, submission };
}

function preview({ redo, kept }: Resumption, most: number): string {
  if (redo.length === 0) return "Nothing has failed or changed.";
  const rows = redo
    .slice(0, most)
    .map((row) => [`  ${row.job}`, counted(row.tasks, "task"), printable(whyRedone(row))]);
  const more = redo.length > most ? [`  and ${number(redo.length - most)} more lines, which --dry-run shows`] : [];
  return ["To run:", table(rows), ...more, `Kept: ${counted(kept, "task")}.`].join("\n");
}

export async function resume(id: string, file: string | undefined, options: ResumeOptions): Promise<void> {
  const { keep, redo, dryRun, json } = options;
  const request = { id, keep, redo, dryRun, ...(await changesIn(id, file, options)) };
  const idempotencyKey = randomUUID();
  const asking = redeem<Resumption>((ticket) => call(postResume, { ...request, ticket }, { idempotencyKey }));
  const resumption = await asking.catch(dropIfRefused(request.environment));
  if (resumption.run.state !== "running") dropEnvironment(request.environment);
  for (const warning of resumption.warnings) warn(warning);
  if (dryRun) return json ? printJson(resumption) : print(preview(resumption, Infinity));
  const { run } = resumption;
  // The answer to a request that had to be repeated no longer knows what was decided.
  if (resumption.redo.length > 0 || run.state !== "running") note(preview(resumption, 40));
  if (file === undefined) note(`This is the workflow as it last ran. To take in changes: muster resume ${run.id} FILE`);
  await follow(run, options);
}
