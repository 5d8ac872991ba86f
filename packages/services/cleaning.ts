import pMap from "p-map";
import type { Cleaning } from "#core/api/resume";
import { ClusterError, ConflictError } from "#core/errors";
import { at, type Cluster } from "#core/plan";
import type { Snapshot } from "#core/run/state";
import { removalScript } from "#schedulers/leftovers";
import { onCluster } from "#schedulers/parts";
import { onClusters } from "./errands.ts";
import { deleteObject, listObjects } from "./objects.ts";
import { savedPrefix } from "./results/saved.ts";
import { refuseIfRunning } from "./resuming.ts";
import { changeRun, loadRun } from "./runs.ts";
import { siteOf } from "./sites.ts";
import type { Stage } from "./stage.ts";

/** A cluster that was cancelled while it opened may have a folder that the run never heard of. */
function mayHaveFolder({ run }: Snapshot, { name, provision }: Cluster): boolean {
  const { workdir, phase, failure } = at(run.clusters, name);
  return !provision && !run.simulated && (workdir !== undefined || (phase !== "unused" && !failure));
}

/** The run stops counting on its files before they go. */
async function forget(stage: Stage, id: string, generation: number, failed: string[]): Promise<void> {
  await changeRun(stage, id, ({ run, tasks }) => {
    if (run.generation !== generation) throw new ConflictError(`Run ${id} has been resumed meanwhile.`);
    for (const [name, state] of Object.entries(run.clusters)) if (!failed.includes(name)) state.removal = "done";
    for (const number of tasks.where(({ delivered }) => delivered?.includes("stored") === true)) {
      tasks.update(number, { delivered: tasks.get(number).delivered?.filter((mark) => mark !== "stored") });
    }
  });
  await pMap(await listObjects(stage, savedPrefix(id)), ({ key }) => deleteObject(stage, key), { concurrency: 32 });
}

/** Removes an ended run's folders, and what was saved from them. Its record, manifest and published files stay. */
export async function cleanRun(
  stage: Stage,
  id: string,
  { ticket, environment }: { ticket?: string; environment?: string },
): Promise<{ ticket: string } | Cleaning> {
  const snapshot = await loadRun(stage, id);
  const { plan, run } = snapshot;
  refuseIfRunning(run);
  const clusters = Object.values(plan.clusters).filter((cluster) => mayHaveFolder(snapshot, cluster));
  const answers = await onClusters(stage, run, ticket, () =>
    pMap(clusters, async (cluster) => {
      const site = at(run.clusters, cluster.name).site ?? (await siteOf(stage, cluster));
      const script = `${onCluster(removalScript(snapshot, cluster))} </dev/null`;
      return [cluster.name, { site, script, environment, timeoutSeconds: 12 * 3600 }];
    }),
  );
  if ("ticket" in answers) return answers;

  const failed = answers.filter(({ problem }) => problem);
  const names = failed.map(({ notes }) => notes.cluster);
  await forget(stage, id, answers[0]?.notes.generation ?? run.generation, names);
  const problems = failed.map(({ notes, problem }) => `Cannot remove the run's folder on ${notes.cluster}: ${problem}`);
  if (problems.length > 0) throw new ClusterError(problems.join("\n"));
  return {
    removed: answers.flatMap(({ notes, stdout }) => (stdout ? { cluster: notes.cluster, workdir: stdout } : [])),
  };
}
