import { table as layout } from "#topology/index";
import { stage } from "./names.ts";

const keptInProduction = { retainOnDelete: stage === "production" };
const { hashKey, rangeKey, index } = layout;

/** SST's table is billed on demand, with point-in-time recovery. */
export const table = new sst.aws.Dynamo(
  "Table",
  {
    fields: Object.fromEntries([hashKey, rangeKey, index.hashKey, index.rangeKey].map((key) => [key, "string"])),
    primaryIndex: { hashKey, rangeKey },
    globalIndexes: { [index.name]: { hashKey: index.hashKey, rangeKey: index.rangeKey, projection: index.attributes } },
  },
  keptInProduction,
);

/** SST's bucket blocks public access and refuses plain HTTP. */
export const bucket = new sst.aws.Bucket(
  "Bucket",
  {
    cors: false,
    lifecycle: [{ id: "scratch", prefix: "tmp/", expiresIn: "1 day" }],
    transform: {
      lifecycle(lifecycle) {
        const unfinished = { id: "parts", status: "Enabled", filter: {} };
        lifecycle.rules = $output(lifecycle.rules ?? []).apply((rules) => [
          ...rules,
          { ...unfinished, abortIncompleteMultipartUpload: { daysAfterInitiation: 2 } },
        ]);
      },
    },
  },
  keptInProduction,
);

new aws.s3.BucketServerSideEncryptionConfiguration(
  "BucketEncryption",
  { bucket: bucket.name, rules: [{ applyServerSideEncryptionByDefault: { sseAlgorithm: "AES256" } }] },
  keptInProduction,
);

/** Events that could not be delivered, and those whose function kept failing. */
export const deadLetters = new aws.sqs.Queue("DeadLetters", {
  messageRetentionSeconds: 14 * 86_400,
  sqsManagedSseEnabled: true,
});
