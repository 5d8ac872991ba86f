import { BatchWriteCommand } from "@aws-sdk/lib-dynamodb";
import pRetry from "p-retry";
import { NodeView } from "#core/api/nodes";
import { chunks } from "#core/lists";
import { table as layout } from "#topology/index";
import type { Stage } from "../stage.ts";
import { format, partition, queryAll, table } from "../table.ts";

const rowsPerCall = 25;

/** A row for each instance, by its run and its name. Until it is terminated it is also in the index, by its id. */
function rowOf(node: NodeView) {
  const { runId, name, instanceId, state } = node;
  const listed = state !== "terminated" && { list: "nodes", position: instanceId };
  return { pk: `nodes#${runId}`, sk: `${name} ${instanceId}`, format, summary: JSON.stringify(node), ...listed };
}

const nodeOf = ({ summary }: { summary: string }) => NodeView.parse(JSON.parse(summary));

export async function register(stage: Stage, nodes: NodeView[]): Promise<void> {
  const name = stage.settings.table;
  for (const some of chunks(nodes, rowsPerCall)) {
    const RequestItems = { [name]: some.map((node) => ({ PutRequest: { Item: rowOf(node) } })) };
    const write = async () => {
      const { UnprocessedItems } = await table(stage).send(new BatchWriteCommand({ RequestItems }));
      if (UnprocessedItems?.[name]?.length) throw new Error("DynamoDB left some of the nodes unwritten.");
    };
    await pRetry(write, { retries: 4, minTimeout: 100 });
  }
}

/** Every node that a run has had. */
export async function nodesOfRun(stage: Stage, runId: string): Promise<NodeView[]> {
  return (await partition<{ summary: string }>(stage, `nodes#${runId}`)).map(nodeOf);
}

/** Moves these instances on to a state, unless they are past it. */
export async function moveNodes(stage: Stage, runId: string, ids: (string | undefined)[], state: NodeView["state"]) {
  if (ids.length === 0) return;
  const earlier = NodeView.shape.state.options.slice(0, NodeView.shape.state.options.indexOf(state));
  const due = (await nodesOfRun(stage, runId)).filter(
    (node) => ids.includes(node.instanceId) && earlier.includes(node.state),
  );
  await register(
    stage,
    due.map((node) => ({ ...node, state })),
  );
}

/** The nodes that are not known to be terminated, or the one on an instance. The index may lag by a moment. */
export async function registeredNodes(stage: Stage, instanceId?: string): Promise<NodeView[]> {
  const rows = await queryAll<{ summary: string }>(stage, {
    IndexName: layout.index.name,
    KeyConditionExpression: instanceId ? "#list = :list AND #position = :id" : "#list = :list",
    ExpressionAttributeNames: { "#list": "list", ...(instanceId && { "#position": "position" }) },
    ExpressionAttributeValues: { ":list": "nodes", ...(instanceId && { ":id": instanceId }) },
  });
  return rows.map(nodeOf);
}
