import { at } from "#core/plan";
import { type Delivery, isLog, type SavedFile, sourceOf } from "#core/results/delivery";
import type { Run } from "#core/run/state";
import { putObject } from "../objects.ts";
import { pack } from "../packing.ts";
import type { Stage } from "../stage.ts";
import { readRecords, recordKey } from "./records.ts";

interface Index {
  /** The patterns that were saved whole, so that what they named before no longer counts. */
  replaces: string[];
  files: { file: SavedFile; sources: string[] }[];
}

export const savedPrefix = (runId: string) => `runs/${runId}/saved/`;

const indexPrefix = (runId: string, cluster: string) => `${savedPrefix(runId)}index/${cluster}/`;

/** Records which of a delivery's files are now in the stack's bucket. `failed` has the wants that were not met. */
export async function indexSaved(
  stage: Stage,
  run: Run,
  chore: number,
  { wants, items }: Delivery,
  failed: Map<number, unknown>,
): Promise<void> {
  const source = (want: number) => sourceOf(at(wants, want));
  const arrived = items.filter((item) => item.target.kind === "saved" && item.arrived !== undefined);
  if (arrived.length === 0) return;
  const index: Index = {
    replaces: [...new Set(arrived.flatMap((item) => item.wants))]
      .filter((want) => !failed.has(want) && !isLog(at(wants, want).dir))
      .map(source),
    files: arrived.map(({ file, wants }) => ({
      file: { parcel: "", offset: 0, ...file },
      sources: wants.map(source),
    })),
  };
  await putObject(stage, recordKey(indexPrefix(run.id, at(run.chores, chore).cluster), run, chore), pack(index));
}

/** What has been saved from a cluster in any generation, by the pattern that named it, each file at its newest. */
export async function savedBySource(stage: Stage, runId: string, cluster: string): Promise<Map<string, SavedFile[]>> {
  const newest = new Map<string, SavedFile>();
  const paths = new Map<string, Set<string>>();
  for (const { replaces, files } of await readRecords<Index>(stage, indexPrefix(runId, cluster))) {
    for (const source of replaces) paths.delete(source);
    for (const { file, sources } of files) {
      newest.set(file.path, file);
      for (const source of sources) paths.set(source, (paths.get(source) ?? new Set<string>()).add(file.path));
    }
  }
  return new Map([...paths].map(([source, own]) => [source, [...own].flatMap((path) => newest.get(path) ?? [])]));
}

/** By path under the run's folder. An empty log is not saved. */
export async function savedFiles(stage: Stage, runId: string, cluster: string): Promise<Map<string, SavedFile>> {
  const files = [...(await savedBySource(stage, runId, cluster)).values()].flat();
  return new Map(files.map((file) => [file.path, file]));
}
