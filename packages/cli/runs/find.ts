import { getManifest, type ManifestEntry } from "#core/api/manifest";
import { getRun, getRuns, getTasks } from "#core/api/runs";
import type { RunView, TaskView } from "#core/api/views";
import { NotFoundError } from "#core/errors";
import { call } from "../client.ts";

export const noRuns = "There are no runs yet. Start one with: muster run FILE";

/** A run by its id or a unique prefix of it. With neither, the latest. */
export async function findRun(prefix?: string): Promise<RunView> {
  const id = prefix ?? (await call(getRuns, { limit: 1 })).runs[0]?.id;
  if (id === undefined) throw new NotFoundError(noRuns);
  return call(getRun, { id });
}

async function* pages<Page extends { next?: number }>(ask: (from: number) => Promise<Page>): AsyncGenerator<Page> {
  for (let from: number | undefined = 0; from !== undefined; ) {
    const page: Page = await ask(from);
    yield page;
    from = page.next;
  }
}

/** Every task of a run, or of one of its jobs. */
export async function findTasks(id: string, job?: string): Promise<TaskView[]> {
  const tasks: TaskView[] = [];
  for await (const page of pages((from) => call(getTasks, { id, job, from, limit: 5000 }))) tasks.push(...page.tasks);
  return tasks;
}

/** The manifest of a run, or of one of its jobs. No further page is read once there are `most` files. */
export async function findFiles(id: string, { job, most = Infinity }: { job?: string; most?: number }) {
  const manifest = { files: [] as ManifestEntry[], total: 0 };
  for await (const { files, total } of pages((from) => call(getManifest, { id, job, from, limit: 2000 }))) {
    manifest.total = total;
    if (manifest.files.push(...files) >= most) break;
  }
  return manifest;
}
