import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocumentClient, paginateQuery, type QueryCommandInput } from "@aws-sdk/lib-dynamodb";
import type { Stage } from "./stage.ts";

/** Every row that outlives a run carries this, so that a later release knows how to read it. */
export const format = 1;

const clients = new WeakMap<Stage, DynamoDBDocumentClient>();

export function table(stage: Stage): DynamoDBDocumentClient {
  const options = { marshallOptions: { removeUndefinedValues: true } };
  const client = clients.get(stage) ?? DynamoDBDocumentClient.from(stage.client(DynamoDBClient), options);
  clients.set(stage, client);
  return client;
}

/** Every row that a query finds, up to `most`. */
export async function queryAll<Row>(
  stage: Stage,
  query: Omit<QueryCommandInput, "TableName">,
  most?: number,
): Promise<Row[]> {
  const rows: Row[] = [];
  const input = { ...query, TableName: stage.settings.table };
  for await (const { Items = [] } of paginateQuery({ client: table(stage), pageSize: most }, input)) {
    for (const item of Items) rows.push(item as Row);
    if (most !== undefined && rows.length >= most) break;
  }
  return rows.slice(0, most);
}

/** All the rows under one partition key, as they are now. */
export function partition<Row>(stage: Stage, pk: string): Promise<Row[]> {
  return queryAll(stage, {
    KeyConditionExpression: "pk = :pk",
    ExpressionAttributeValues: { ":pk": pk },
    ConsistentRead: true,
  });
}

export const failedCondition = "ConditionalCheckFailedException";
