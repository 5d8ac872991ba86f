import type { RunView } from "#core/api/views";
import { counted, total } from "#core/counts";
import { duration } from "../format.ts";
import { length, type Span } from "../phases.ts";
import { Progress, Tally } from "../states.tsx";
import { nodeHours } from "./clusters.tsx";
import type { CriticalPath } from "./critical-path.ts";

export function Summary({ run, path, scale }: { run: RunView; path: CriticalPath; scale: Span }) {
  const nodes = Object.values(run.clusters).flatMap((cluster) => (cluster.provisioned ? cluster.nodes : []));
  return (
    <section class="summary" aria-label="Summary">
      <div class="wide">
        <h2>{counted(total(run.tasks), "task")}</h2>
        <Progress tasks={run.tasks} />
        <Tally tasks={run.tasks} />
      </div>
      <div>
        <h2>{run.resumedAt ? "Since resumed" : "Elapsed"}</h2>
        <b>{duration(length(scale))}</b>
      </div>
      <div>
        <h2>Critical path</h2>
        <b>{duration(path.runningMillis)}</b> running <b>{duration(path.waitingMillis)}</b> waiting
      </div>
      {nodes.length > 0 && (
        <div>
          <h2>Node-hours</h2>
          <b>{nodeHours(nodes, scale.to)}</b> on {counted(nodes.length, "node")}
        </div>
      )}
    </section>
  );
}
