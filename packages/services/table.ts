import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import {
  DeleteCommand,
  DynamoDBDocumentClient,
  GetCommand,
  PutCommand,
  paginateQuery,
  type QueryCommandInput,
} from "@aws-sdk/lib-dynamodb";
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

/** Names one row in a command. */
export const rowAt = (stage: Stage, pk: string, sk: string) => ({ TableName: stage.settings.table, Key: { pk, sk } });

type RowRef = ReturnType<typeof rowAt>;

/** A row as it is now, if there is one. */
export async function getRow<Row>(stage: Stage, row: RowRef): Promise<Row | undefined> {
  const { Item } = await table(stage).send(new GetCommand({ ...row, ConsistentRead: true }));
  return Item as Row | undefined;
}

export async function putRow(stage: Stage, { TableName, Key }: RowRef, fields: object = {}): Promise<void> {
  await table(stage).send(new PutCommand({ TableName, Item: { ...Key, ...fields } }));
}

export async function deleteRow(stage: Stage, row: RowRef): Promise<void> {
  await table(stage).send(new DeleteCommand(row));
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
