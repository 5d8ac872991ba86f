import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { InputError } from "#core/errors";
import { messageOf } from "../failure.ts";
import type { JsonOption } from "../options.ts";
import { note, print, printJson } from "../output.ts";
import { findRun, findTasks } from "../runs/find.ts";
import { pageDocument } from "./document.ts";
import { firstFiles } from "./manifest.ts";
import { failedTails } from "./tails.ts";

interface Options extends JsonOption {
  out?: string;
  logs: boolean;
}

export async function report(prefix: string | undefined, { out, logs, json }: Options): Promise<void> {
  const run = await findRun(prefix);
  const [tasks, manifest] = await Promise.all([findTasks(run.id), firstFiles(run.id)]);
  const takenAt = new Date().toISOString();
  if (!logs) for (const job of Object.values(run.jobs)) job.logTail = undefined;
  const page = await pageDocument({
    takenAt,
    run,
    tasks,
    manifest,
    logs: logs ? await failedTails(run.id, tasks) : {},
  });

  const file = resolve(out ?? `${run.name.replace(/[^\w-]+/g, "-")}_${run.id}.html`);
  await writeFile(file, page).catch((error) => {
    throw new InputError(`Cannot write the report: ${messageOf(error)}`);
  });
  if (json) printJson({ id: run.id, file });
  else print(file);
  if (run.state === "running") note("The run has not ended. The report shows it as it is now.");
}
