import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocument } from "@aws-sdk/lib-dynamodb";
import { expect, test, vi } from "vitest";
import { applicationOf, testStack } from "#test/support/stack";
import { settings } from "../settings.ts";
import { ServiceError } from "../wire.ts";

const TableName = settings.table;
const Key = { pk: "run", sk: "1" };

function table(options = {}) {
  const stack = testStack(applicationOf(), options);
  const db = DynamoDBDocument.from(stack.stage.client(DynamoDB));
  const add = () =>
    db.update({ TableName, Key, UpdateExpression: "ADD n :one", ExpressionAttributeValues: { ":one": 1 } });
  const item = async () => (await db.get({ TableName, Key })).Item;
  const list = async (name, rest) => {
    const where = { KeyConditionExpression: "#l = :l", ExpressionAttributeNames: { "#l": "list" } };
    return (
      await db.query({ TableName, IndexName: "lists", ...where, ExpressionAttributeValues: { ":l": name }, ...rest })
    ).Items;
  };
  return { stack, db, add, item, list };
}

test("writes that arrive together take turns", async () => {
  const { stack, db, add, item } = table();
  const claim = () =>
    db.put({ TableName, Item: { pk: "claim", sk: "1" }, ConditionExpression: "attribute_not_exists(pk)" });
  const claims = await Promise.allSettled([claim(), claim()]);
  expect(claims).toMatchObject([{ status: "fulfilled" }, { reason: { name: "ConditionalCheckFailedException" } }]);
  await Promise.all(Array.from({ length: 20 }, add));
  expect((await item()).n).toBe(20);
  expect(stack.counters.tableWrites).toBe(21);
});

test("the index is sparse and ordered, and carries only the summary", async () => {
  const { db, list } = table();
  const rows = ["1", "2", "3"].map((sk) => ({ pk: "run", sk, list: "live", position: sk, summary: sk }));
  await db.batchWrite({
    RequestItems: { [TableName]: rows.map((row) => ({ PutRequest: { Item: { ...row, more: 1 } } })) },
  });
  expect(await list("live", { ScanIndexForward: false, Limit: 2 })).toEqual([rows[2], rows[1]]);
  await db.put({ TableName, Item: Key });
  await db.delete({ TableName, Key: { pk: "run", sk: "3" } });
  expect(await list("live")).toEqual([rows[1]]);
  await expect(list("live", { ConsistentRead: true })).rejects.toMatchObject({ name: "ValidationException" });
});

test("an item holds 400 KB and a page of a query 1 MB", async () => {
  const { db } = table();
  const put = (sk, bytes) => db.put({ TableName, Item: { pk: "p", sk, text: "x".repeat(bytes) } });
  await expect(put("0", 410_000)).rejects.toMatchObject({ name: "ValidationException" });
  for (const sk of "1234") await put(sk, 390_000);
  const page = await db.query({
    TableName,
    KeyConditionExpression: "pk = :p",
    ExpressionAttributeValues: { ":p": "p" },
  });
  expect(page.LastEvaluatedKey).toEqual({ pk: "p", sk: "3" });
});

test("a write that the disk refuses changes neither the item nor the index", async () => {
  const { stack, db, item, list } = table();
  await db.put({ TableName, Item: { ...Key, list: "live", position: "1" } });
  const batch = vi.spyOn(stack.level, "batch").mockRejectedValue(new Error("No space left on device"));
  const end = () => db.put({ TableName, Item: { ...Key, list: "ended", position: "1" } });
  await expect(end()).rejects.toThrow("No space left");
  expect([(await item()).list, await list("live"), await list("ended")]).toMatchObject(["live", [Key], []]);
  batch.mockRestore();
  await end();
  expect([await list("live"), await list("ended")]).toMatchObject([[], [Key]]);
});

test("an interceptor can lose a reply, so that the SDK repeats the call", async () => {
  const calls = [];
  const intercept = async (call, perform) => {
    const reply = await perform();
    if (calls.push(call) === 1) throw new ServiceError("InternalServerError", "lost", 500);
    return reply;
  };
  const { add, item } = table({ intercept });
  await add();
  expect((await item()).n).toBe(2);
  expect(calls[0]).toMatchObject({
    caller: "stack",
    service: "dynamodb",
    operation: "UpdateItem",
    input: { TableName },
  });
});

test("a call that is under way when the stack is killed has no effect", async () => {
  const performed = Promise.withResolvers();
  const intercept = (_call, perform) => {
    first.stack.kill();
    performed.resolve();
    return perform();
  };
  const first = table({ intercept });
  first.add();
  await performed.promise;
  const second = table({ level: first.stack.level });
  await second.add();
  expect((await second.item()).n).toBe(1);
});
