import { Readable } from "node:stream";
import type { AbstractLevel } from "abstract-level";
import { table } from "#topology/index";
import { settings } from "../settings.ts";

/** LevelDB on disk, or `memory-level` in a test. Values are JSON. */
export type Level = Pick<
  AbstractLevel<string | Buffer | Uint8Array, string, object>,
  "open" | "close" | "getSync" | "status"
> & {
  batch(writes: Write[]): Promise<void>;
  values(range: object): AsyncIterable<object>;
};

export type Write = { type: "put"; key: string; value: object } | { type: "del"; key: string };

type Done = (error: null, value?: object) => void;

const keySchema = (keys: { hashKey: string; rangeKey: string }) => [
  { AttributeName: keys.hashKey, KeyType: "HASH" },
  { AttributeName: keys.rangeKey, KeyType: "RANGE" },
];

const description = {
  TableName: settings.table,
  KeySchema: keySchema(table),
  AttributeDefinitions: [...keySchema(table), ...keySchema(table.index)].map(({ AttributeName }) => ({
    AttributeName,
    AttributeType: "S",
  })),
  GlobalSecondaryIndexes: [
    {
      IndexName: table.index.name,
      KeySchema: keySchema(table.index),
      Projection: { ProjectionType: "INCLUDE", NonKeyAttributes: table.index.attributes },
    },
  ],
};

const noSuchTable = {
  statusCode: 400,
  body: { __type: "ResourceNotFoundException", message: "Requested resource not found" },
};

/**
 * The storage that dynalite's actions work on, for one call. Its own writes an index and then the item, and a kill
 * between the two could drop a live run from its list. This one only gathers `writes`, for the caller to commit at once.
 */
export function storeFor(level: Level, writes: Write[]) {
  const section = (prefix: string) => ({
    get: (key: string, done: Done) => done(null, level.getSync(prefix + key)),
    put(key: string, value: object, done: Done) {
      writes.push({ type: "put", key: prefix + key, value });
      done(null);
    },
    del(key: string, done: Done) {
      writes.push({ type: "del", key: prefix + key });
      done(null);
    },
    // Calls that write take turns, so no key needs a lock.
    lock: (_key: string, work: (release: (done: Done) => Done) => void) => work((done) => done),
    createValueStream(range: Record<string, unknown>) {
      const bounds = ["gt", "gte", "lt", "lte"].filter((bound) => range[bound]);
      const prefixed = Object.fromEntries(bounds.map((bound) => [bound, prefix + range[bound]]));
      return Readable.from(level.values({ ...range, ...prefixed }));
    },
  });
  return {
    options: { maxItemSize: 400 * 1024 },
    getTable: (name: string, done: (error: object | null, table?: object) => void) =>
      name === settings.table ? done(null, description) : done(noSuchTable),
    getItemDb: () => section("item~"),
    getIndexDb: () => section("index~"),
  };
}
