import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import pMap from "p-map";
import type { Page, Tasks } from "#core/run/tasks";
import { pack, unpack } from "./packing.ts";
import type { Stage } from "./stage.ts";
import { deleteRow, format, getRow, putRow, rowAt } from "./table.ts";

/** Where a page of tasks is: in a row of its own, in the run's row if it is the only one, or nowhere if untouched. */
export type PageRef = string | Page | null;

/** A page's row is written once and never changed, so one that has been read is never stale. */
const cache = new LRUCache<string, Page>({ max: 500 });
const concurrency = 16;

const rowOf = (stage: Stage, runId: string, id: string) => rowAt(stage, `pages#${runId}`, id);

/** Gives nothing if a page has been replaced since its run was read. */
export async function loadPages(
  stage: Stage,
  runId: string,
  refs: PageRef[],
): Promise<(Page | undefined)[] | undefined> {
  let replaced = false;
  const load = async (ref: PageRef) => {
    if (typeof ref !== "string") return ref ?? undefined;
    if (cache.has(ref)) return cache.get(ref);
    const row = await getRow<{ tasks: Uint8Array }>(stage, rowOf(stage, runId, ref));
    const page = row && unpack<Page>(row.tasks);
    cache.set(ref, page);
    replaced ||= !page;
    return page;
  };
  const pages = await pMap(refs, load, { concurrency });
  return replaced ? undefined : pages;
}

/** Writes the changed pages as new rows. They count only once the run's row names them. */
export async function storePages(stage: Stage, runId: string, refs: PageRef[], tasks: Tasks): Promise<PageRef[]> {
  const next = Array.from({ length: tasks.pageCount }, (_, index) => refs[index] ?? null);
  const store = async ([index, page]: [number, Page]) => {
    next[index] = page;
    if (tasks.pageCount === 1) return;
    const id = randomUUID();
    await putRow(stage, rowOf(stage, runId, id), { format, tasks: pack(page) });
    cache.set(id, page);
    next[index] = id;
  };
  await pMap(tasks.changed, store, { concurrency });
  return next;
}

/** Removes the rows among `refs` that are not among `kept`. */
export async function dropPages(stage: Stage, runId: string, refs: PageRef[], kept: PageRef[]): Promise<void> {
  const keep = new Set(kept);
  const drop = async (ref: PageRef) => {
    if (typeof ref !== "string" || keep.has(ref)) return;
    cache.delete(ref);
    await deleteRow(stage, rowOf(stage, runId, ref));
  };
  await pMap(refs, drop, { concurrency });
}
