import { resolve } from "node:path";
import prettyBytes from "pretty-bytes";
import type { RunView } from "#core/api/views";
import { counted } from "#core/counts";
import { InputError } from "#core/errors";
import { type FoundFile, isFolder, totalBytes } from "#core/results/delivery";
import { quoted } from "#core/workflow/problems";
import { lendEnvironment } from "../environment.ts";
import { exitCodes, messageOf } from "../failure.ts";
import type { JsonOption } from "../options.ts";
import { print, printable, printJson, warn } from "../output.ts";
import { findRun } from "../runs/find.ts";
import { openBar } from "./bar.ts";
import { inTurns, listOutputs, type Origin, pull } from "./pulling.ts";
import { Shelf } from "./shelf.ts";

/** `file` is as it is to be here, and `path` is its path on the cluster. */
type Output = { origin: Origin; path: string; file: FoundFile };

/** Where two clusters have different files at one path, that of the later job keeps the name. */
async function findOutputs(run: RunView, job: string | undefined, problems: string[]): Promise<Output[]> {
  const environment = await lendEnvironment();
  const outputs = new Map<string, Output>();
  const lastJobFirst = Object.values(run.jobs).reverse();
  for (const cluster of new Set(lastJobFirst.map(({ cluster }) => cluster))) {
    const origin = { id: run.id, cluster, environment };
    const { files, problem } = await listOutputs(origin, job).catch((error) => {
      if (!(error instanceof InputError) || (job !== undefined && !Object.hasOwn(run.jobs, job))) throw error;
      return { files: [], problem: error.message };
    });
    if (problem) problems.push(problem);
    for (const file of files) {
      const rival = outputs.get(file.path)?.file;
      if (rival && rival.sha256 === file.sha256) continue;
      const path = rival ? `${file.path}.${cluster}` : file.path;
      if (rival) warn(`${quoted(file.path)} differs between clusters. That of ${cluster} is ${quoted(path)}.`);
      outputs.set(path, { origin, path: file.path, file: { ...file, path } });
    }
  }
  return [...outputs.values()];
}

function openShelf(folder: string): Shelf {
  try {
    return new Shelf(folder);
  } catch (error) {
    throw new InputError(`Cannot fetch into ${folder}: ${messageOf(error)}.`);
  }
}

/** Gives the files that were brought, and those that were here already. */
async function bring(outputs: Output[], shelf: Shelf, problems: string[]) {
  const [fetched, skipped, missing]: [FoundFile[], FoundFile[], Output[]] = [[], [], []];
  const report = (file: FoundFile) => (error: unknown) =>
    problems.push(`Cannot fetch ${quoted(file.path)}: ${messageOf(error)}.`);
  for (const output of outputs) {
    const { file } = output;
    await shelf.has(file).then((has) => (has ? skipped.push(file) : missing.push(output)), report(file));
  }
  const stretches = missing.map((output) => {
    const start = shelf.begun(output.file);
    return { ...output, start, size: output.file.size - start, draft: shelf.draftOf(output.file) };
  });
  const bar = await openBar(totalBytes(stretches));
  try {
    for (const origin of new Set(stretches.map(({ origin }) => origin))) {
      for (const turn of inTurns(stretches.filter((stretch) => stretch.origin === origin))) {
        await pull(origin, turn, bar.add);
        for (const { file } of turn.filter(({ file, start, size }) => start + size === file.size)) {
          await shelf.finish(file).then(() => fetched.push(file), report(file));
        }
      }
    }
  } catch (error) {
    // A full disk, say. What has come so far stays, and the next fetch goes on from there.
    if (!(error instanceof InputError || "syscall" in Object(error))) throw error;
    problems.push(messageOf(error));
  } finally {
    bar.clear();
  }
  shelf.close(problems.length === 0);
  return { fetched: fetched.filter((file) => !isFolder(file)), skipped: skipped.filter((file) => !isFolder(file)) };
}

export async function fetch(id: string, { to, job, json }: JsonOption & { to?: string; job?: string }): Promise<void> {
  const run = await findRun(id);
  const folder = resolve(to ?? `${run.name}_${run.id}`);
  const problems: string[] = [];
  const outputs = await findOutputs(run, job, problems);
  const nothing = { fetched: [], skipped: [] };
  const { fetched, skipped } = outputs.length > 0 ? await bring(outputs, openShelf(folder), problems) : nothing;

  for (const problem of problems.slice(0, 20)) warn(problem);
  if (problems.length > 20) warn(`${problems.length - 20} more could not be fetched.`);
  if (problems.length > 0) process.exitCode = exitCodes.failed;
  if (run.state === "running") warn("The run has not ended. Only its ended tasks count.");
  if (json) return printJson({ id: run.id, folder, fetched, skipped, problems });
  if (outputs.length === 0 && problems.length === 0) {
    return print("There is nothing to fetch: no ended task has left any of its job's outputs.");
  }
  const here = skipped.length > 0 ? `; ${counted(skipped.length, "file")} already there` : "";
  print(
    printable(
      `Fetched ${counted(fetched.length, "file")} (${prettyBytes(totalBytes(fetched))}) into ${folder}${here}.`,
    ),
  );
}
