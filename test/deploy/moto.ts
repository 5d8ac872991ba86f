import { spawn } from "node:child_process";
import { once } from "node:events";
import { CreateTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { settings } from "#local/settings";
import { until } from "#test/support/muster";
import { deployment } from "./deployment.ts";

const credentials = { accessKeyId: "testing", secretAccessKey: "testing" };

/** moto, on a loopback port of its own choosing. `config` leads an SDK client to it. */
export async function startMoto() {
  const env = { PATH: process.env.PATH, AWS_EC2_METADATA_DISABLED: "true", PYTHONUNBUFFERED: "1" };
  const server = spawn("moto_server", ["--host", "127.0.0.1", "--port", "0"], {
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  await once(server, "spawn").catch(() => {
    throw new Error("moto_server is not on PATH. Install conda-forge's moto.");
  });
  let log = "";
  server.stderr.on("data", (chunk) => {
    log = (log + chunk).slice(0, 10_000);
  });
  const endpoint = await until(() => /http:\/\/127\.0\.0\.1:\d+/.exec(log)?.[0], 300_000);
  return { endpoint, config: { endpoint, region: "us-east-1", credentials }, stop: () => server.kill("SIGKILL") };
}

/** Makes in moto the table that the stack deploys, and a bucket. */
export async function createStorage({ config }) {
  const [{ attributes, globalSecondaryIndexes, ...keys }] = deployment("production").all("Table");
  const keySchema = ({ hashKey, rangeKey }) => [
    { AttributeName: hashKey, KeyType: "HASH" },
    { AttributeName: rangeKey, KeyType: "RANGE" },
  ];
  const table = new CreateTableCommand({
    TableName: settings.table,
    BillingMode: keys.billingMode,
    KeySchema: keySchema(keys),
    AttributeDefinitions: attributes.map(({ name, type }) => ({ AttributeName: name, AttributeType: type })),
    GlobalSecondaryIndexes: globalSecondaryIndexes.map((index) => ({
      IndexName: index.name,
      KeySchema: keySchema(index),
      Projection: { ProjectionType: index.projectionType, NonKeyAttributes: index.nonKeyAttributes },
    })),
  });
  await new DynamoDBClient(config).send(table);
  await new S3Client(config).send(new CreateBucketCommand({ Bucket: settings.bucket }));
}
