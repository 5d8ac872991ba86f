import { promisify } from "node:util";
import batchGetItem from "dynalite/actions/batchGetItem.js";
import batchWriteItem from "dynalite/actions/batchWriteItem.js";
import deleteItem from "dynalite/actions/deleteItem.js";
import getItem from "dynalite/actions/getItem.js";
import putItem from "dynalite/actions/putItem.js";
import query from "dynalite/actions/query.js";
import updateItem from "dynalite/actions/updateItem.js";
import batchGetRules from "dynalite/validations/batchGetItem.js";
import batchWriteRules from "dynalite/validations/batchWriteItem.js";
import deleteRules from "dynalite/validations/deleteItem.js";
import getRules from "dynalite/validations/getItem.js";
import validations from "dynalite/validations/index.js";
import putRules from "dynalite/validations/putItem.js";
import queryRules from "dynalite/validations/query.js";
import updateRules from "dynalite/validations/updateItem.js";
import { z } from "zod";
import type { Counters } from "../control.ts";
import { jsonService, type Operation, ServiceError, type StandIn } from "../wire.ts";
import { type Level, storeFor, type Write } from "./store.ts";

type Action = typeof getItem;
type Rules = typeof getRules;

const Refusal = z.object({ body: z.object({ __type: z.string(), message: z.string().default("") }) });

/** DynamoDB: dynalite's checks and actions, without its server. */
export function createDynamoDb(level: Level, counters: Counters): StandIn {
  let lastWrite: Promise<unknown> = Promise.resolve();
  let isLogTorn = false;

  async function act(action: Action, rules: Rules, input: unknown, writes: Write[]) {
    if (level.status !== "open") await level.open();
    const store = storeFor(level, writes);
    try {
      const checked = validations.checkTypes(input, rules.types);
      validations.checkValidations(checked, rules.types, rules.custom, store);
      return await promisify(action)(store, checked);
    } catch (error) {
      const { data } = Refusal.safeParse(error, { jitless: true });
      throw data ? new ServiceError(data.body.__type, data.body.message) : error;
    }
  }

  async function commit(action: Action, rules: Rules, input: unknown) {
    // What LevelDB appends after a write that failed halfway is dropped at recovery. Reopening starts a new log.
    if (isLogTorn) await level.close();
    const writes: Write[] = [];
    const output = await act(action, rules, input, writes);
    isLogTorn = true;
    await level.batch(writes);
    isLogTorn = false;
    counters.tableWrites += writes.filter(({ key }) => key.startsWith("item~")).length;
    return output;
  }

  const reading =
    (action: Action, rules: Rules): Operation =>
    (input) => {
      counters.tableReads++;
      return act(action, rules, input, []);
    };

  const writing =
    (action: Action, rules: Rules): Operation =>
    (input) => {
      const write = lastWrite.then(() => commit(action, rules, input));
      lastWrite = write.catch(() => {});
      return write;
    };

  return jsonService({
    GetItem: reading(getItem, getRules),
    BatchGetItem: reading(batchGetItem, batchGetRules),
    Query: reading(query, queryRules),
    PutItem: writing(putItem, putRules),
    UpdateItem: writing(updateItem, updateRules),
    DeleteItem: writing(deleteItem, deleteRules),
    BatchWriteItem: writing(batchWriteItem, batchWriteRules),
  });
}
