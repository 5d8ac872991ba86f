import { getNodes, type NodeView } from "#core/api/nodes";
import { call } from "../client.ts";
import type { JsonOption } from "../options.ts";
import { colours, note, print, printJson, table } from "../output.ts";
import { clock, elapsed } from "../runs/phrases.ts";

const headings = ["NODE", "RUN", "STATE", "TYPE", "ZONE", "ADDRESS", "INSTANCE", "AGE", "DEADLINE"];

function row({ name, runId, state, type, spot, zone, address, instanceId, launchedAt, deadline }: NodeView): string[] {
  const kind = spot ? `${type} (spot)` : type;
  return [name, runId, state, kind, zone, address, instanceId, elapsed(launchedAt), clock(deadline)];
}

export async function nodes(node: string | undefined, { json }: JsonOption): Promise<void> {
  const { nodes } = await call(getNodes, { node });
  if (json) printJson(nodes);
  else if (nodes.length === 0)
    note(node ? `No node that is alive is called ${node}.` : "No provisioned node is alive.");
  else print(table([headings.map(colours.dim), ...nodes.map(row)]));
}
