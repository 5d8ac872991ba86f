import type { ClusterView, RunView } from "#core/api/views";
import { counted, number } from "#core/counts";
import { Axis, Bars } from "../charts/bars.tsx";
import { Listing } from "../listing.tsx";
import { between, length, type Span } from "../phases.ts";

type Node = ClusterView["nodes"][number];

export const nodeHours = (nodes: Node[], now: number) =>
  nodes.reduce((sum, node) => sum + length(between(node.startedAt, node.endedAt, now)), 0) / 3_600_000;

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
          {cluster.workdir && <code>{cluster.workdir}</code>}
          {cluster.message && <p>{cluster.message}</p>}
          {cluster.nodes.length > 0 && <Nodes nodes={cluster.nodes} scale={scale} />}
        </article>
      ))}
    </section>
  );
}

function facts({ scheduler, provisioned, state, address, nodes }: ClusterView, now: number) {
  if (!provisioned) return [scheduler];
  const use = [counted(nodes.length, "node"), counted(nodeHours(nodes, now), "node-hour")];
  return [scheduler, "provisioned", state, ...(address ? [address] : []), ...use];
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
          <th class="figure">Hours</th>
        </>
      }
      row={(node) => (
        <tr key={node.name + node.startedAt}>
          <td>{node.name}</td>
          <td class="quiet optional">{node.type}</td>
          <td>
            <Bars of={{ ...node, state: node.endedAt ? "skipped" : "running" }} scale={scale} />
          </td>
          <td class="figure">{number(nodeHours([node], scale.to))}</td>
        </tr>
      )}
    />
  );
}
