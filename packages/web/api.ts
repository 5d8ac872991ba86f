import type { RunSummary, RunView, TaskView } from "#core/api/views";
import type { LogName, LogTail, Manifest, Source } from "./source.ts";

/** What a resume runs again, with the reasons in words. */
export interface Preview {
  redo: { job: string; tasks: number; why: string }[];
  kept: number;
  warnings: string[];
}

/** All that the live page may ask of `muster ui`. Each is a POST of JSON to `/api/<name>`. */
export interface Calls {
  runs(request: { limit: number }): Promise<RunSummary[]>;
  /** Null while the run is still at the version `since`. */
  run(request: { id: string; since?: number }): Promise<RunView | null>;
  tasks(request: { id: string; job: string }): Promise<TaskView[]>;
  files(request: { id: string }): Promise<Manifest>;
  log(request: LogName): Promise<LogTail>;
  resume(request: { id: string; dryRun?: boolean }): Promise<Preview>;
  cancel(request: { id: string }): Promise<RunView>;
}

const token = new URLSearchParams(location.search).get("token");

export async function ask<Name extends keyof Calls>(
  name: Name,
  request: Parameters<Calls[Name]>[0],
): Promise<Awaited<ReturnType<Calls[Name]>>> {
  const message = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(request) };
  const response = await fetch(`/api/${name}`, message).catch(() => {
    throw new Error("Cannot reach muster ui, so this page is not up to date. Is it still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const liveSource: Source = {
  live: true,
  now: Date.now,
  run: async (id, last) => (await ask("run", { id, since: last?.version })) ?? (last as RunView),
  tasks: (id, job) => ask("tasks", { id, job }),
  files: (id) => ask("files", { id }),
  log: (name) => ask("log", name),
};
