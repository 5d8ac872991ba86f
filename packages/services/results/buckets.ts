import { HeadObjectCommand, ListObjectsV2Command, S3Client, S3ServiceException } from "@aws-sdk/client-s3";
import { InputError } from "#core/errors";
import { checkBucket } from "../guard.ts";
import type { Stage } from "../stage.ts";

export function parseS3(url: string): { Bucket: string; Key: string } {
  const [, Bucket = "", Key = ""] = /^s3:\/\/([^/]+)\/?(.*)$/s.exec(url) ?? [];
  return { Bucket, Key };
}

/** A signed URL is good only in its bucket's region, which S3 names even when it refuses a request. */
async function open(stage: Stage, environment: string | undefined, Bucket: string): Promise<S3Client> {
  checkBucket(stage.settings, Bucket);
  const config = await stage.workflowConfig(environment);
  const client = new S3Client(config);
  try {
    await client.send(new ListObjectsV2Command({ Bucket, MaxKeys: 1 }));
    return client;
  } catch (error) {
    if (error instanceof Error && error.name === "CredentialsProviderError") {
      throw new InputError("No AWS credentials. Set AWS_PROFILE or AWS_ACCESS_KEY_ID in the shell that runs muster.");
    }
    if (!(error instanceof S3ServiceException)) throw error;
    const region = error.$response?.headers["x-amz-bucket-region"];
    if (region && region !== (await client.config.region())) return new S3Client({ ...config, region });
    // It may still be allowed to write.
    if (error.name === "AccessDenied") return client;
    throw error;
  }
}

/** Gives the client for each bucket that a run names, once the guard has let it pass. */
export function bucketsOf(stage: Stage, environment: string | undefined): (bucket: string) => Promise<S3Client> {
  const clients = new Map<string, Promise<S3Client>>();
  return (bucket) => {
    const client = clients.get(bucket) ?? open(stage, environment, bucket);
    clients.set(bucket, client);
    return client;
  };
}

/** Nothing for an object that is not there, or that may not be read. */
export async function describeObject(client: S3Client, url: string) {
  try {
    return await client.send(new HeadObjectCommand(parseS3(url)));
  } catch (error) {
    if (error instanceof S3ServiceException && [403, 404].includes(error.$metadata.httpStatusCode ?? 0)) return;
    throw error;
  }
}
