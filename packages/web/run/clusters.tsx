import type { ClusterView, RunView } from "#core/api/views";
import { counted, number } from "#core/counts";
import { Axis, Bars } from "../charts/bars.tsx";
import { duration } from "../format.ts";
import { Listing } from "../listing.tsx";
import { between, length, type Span } from "../phases.ts";

type Node = ClusterView["nodes"][number];

const lifetime = (node: Node, now: number) => length(between(node.startedAt, node.endedAt, now));

export function nodeHours(nodes: Node[], now: number): string {
  const hours = nodes.reduce((sum, node) => sum + lifetime(node, now), 0) / 3_600_000;
  return hours > 0 && hours < 0.01 ? "<0.01" : number(hours);
}

const stages = {
  unused: "not started",
  opening: "starting",
  open: "up",
  closing: "being released",
  closed: "released",
};

/** A provisioned cluster's folder and address go with its nodes. */
const isGone = ({ provisioned, state }: ClusterView) => provisioned && state === "closed";

export function Clusters({ run, scale }: { run: RunView; scale: Span }) {
  return (
    <section aria-label="Clusters">
      <header>
        <h2>Clusters</h2>
      </header>
      {Object.entries(run.clusters).map(([name, cluster]) => (
        <article key={name}>
          <header>
            <h3>{name}</h3>
            <span class="quiet">{facts(cluster, scale.to).join(" · ")}</span>
          </header>
          {cluster.workdir && !isGone(cluster) && !cluster.removed && <code>{cluster.workdir}</code>}
          {cluster.removed && <p class="quiet">Its folder has been removed.</p>}
          {cluster.message && <p>{cluster.message}</p>}
          {cluster.nodes.length > 0 && (cluster.provisioned || cluster.scheduler !== "shell") && (
            <Nodes nodes={cluster.nodes} scale={scale} />
          )}
        </article>
      ))}
    </section>
  );
}

function facts(cluster: ClusterView, now: number) {
  const { scheduler, provisioned, state, address, nodes } = cluster;
  if (!provisioned) return [scheduler];
  const use = [counted(nodes.length, "node"), `${nodeHours(nodes, now)} node-hours`];
  return [
    scheduler,
    "provisioned",
    stages[state],
    ...(address && !isGone(cluster) ? [`head at ${address}`] : []),
    ...use,
  ];
}

function Nodes({ nodes, scale }: { nodes: Node[]; scale: Span }) {
  return (
    <Listing
      noun="nodes"
      items={nodes}
      pageSize={8}
      text={(node) => `${node.name} ${node.type ?? ""}`}
      head={
        <>
          <th>Node</th>
          <th class="optional">Type</th>
          <th class="wide">
            <Axis scale={scale} />
          </th>
          <th class="figure">Held</th>
        </>
      }
      row={(node) => (
        <tr key={node.name + node.startedAt}>
          <td>{node.name}</td>
          <td class="quiet optional">{node.type}</td>
          <td>
            <Bars of={{ ...node, state: node.endedAt ? "skipped" : "running" }} scale={scale} />
          </td>
          <td class="figure">{duration(lifetime(node, scale.to))}</td>
        </tr>
      )}
    />
  );
}
