import { type Cluster, fill, type Upload } from "#core/plan";
import type { Snapshot } from "#core/run/state";
import { locate } from "./folder.ts";
import { lean } from "./library.ts";
import attempt from "./node/attempt.sh";
import remove from "./node/remove.sh";
import unpack from "./node/unpack.sh";
import { sh } from "./shell-text.ts";

/** Unpacks the uploaded `files` from its input, but for those that an earlier generation has already put there. */
export function unpackingScript(snapshot: Snapshot, cluster: Cluster, { digests }: Upload): string {
  const entries = Object.entries(digests).map(([path, digest]) => `${digest.slice(0, 16)} ${path}`);
  return [lean(unpack), locate(snapshot, cluster), sh`unpack_files ${entries}`].join("\n");
}

/** Prints the folder's path if it removed one. */
export function removalScript(snapshot: Snapshot, cluster: Cluster): string {
  const { id, generation } = snapshot.run;
  return [lean(remove), locate(snapshot, cluster), sh`remove_folder ${id} ${generation}`].join("\n");
}

const look = 'l() { dir=./$2; for output in "${@:3}"; do match_output "$output" || { echo "$1"; return; }; done; }';

/** Looks for the outputs of every task that succeeded on a cluster, as the check at the end of an attempt does. */
export function surveyScript(snapshot: Snapshot, cluster: Cluster): string {
  const { plan, tasks } = snapshot;
  const jobs = plan.jobs.filter((job) => job.cluster === cluster.name && job.outputs.length > 0);
  const looks = jobs.flatMap((job) =>
    tasks
      .where(({ state }) => state === "succeeded", job.firstTask, job.taskCount)
      .map((number) => {
        const paths = [job.dir ?? "", ...job.outputs].map((path) => fill(path, plan, job, number - job.firstTask));
        return sh`l ${number} ${paths}`;
      }),
  );
  const enter = '[[ -d $workdir/.muster ]] || { echo all; exit 0; }\ncd -- "$workdir" || exit';
  return [lean(attempt), look, locate(snapshot, cluster), enter, ...looks, "exit 0"].join("\n");
}

/** The tasks that have lost an output, or `all` if the folder itself has gone. */
export function readSurvey(stdout: string): Set<number> | "all" {
  return stdout === "all\n" ? "all" : new Set(stdout.match(/\d+/g)?.map(Number));
}
