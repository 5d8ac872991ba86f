import {
  DeleteObjectCommand,
  GetObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
} from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import type { Stage } from "./stage.ts";

/** Objects under this prefix are needed only for the length of a command, and the bucket expires them. */
export const scratchPrefix = "tmp/";

const objectIn = (stage: Stage, Key: string) => ({ Bucket: stage.settings.bucket, Key });

export async function putObject(stage: Stage, key: string, Body: string | Uint8Array): Promise<void> {
  await stage.client(S3Client).send(new PutObjectCommand({ ...objectIn(stage, key), Body }));
}

export async function getObject(stage: Stage, key: string): Promise<Buffer> {
  const { Body } = await stage.client(S3Client).send(new GetObjectCommand(objectIn(stage, key)));
  return Buffer.from((await Body?.transformToByteArray()) ?? []);
}

/** In the order of their keys. */
export async function listObjects(
  stage: Stage,
  Prefix: string,
  Bucket = stage.settings.bucket,
  client = stage.client(S3Client),
) {
  const objects: { key: string; size: number; etag: string }[] = [];
  for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix })) {
    objects.push(...Contents.map(({ Key = "", Size = 0, ETag = "" }) => ({ key: Key, size: Size, etag: ETag })));
  }
  return objects;
}

export async function deleteObject(stage: Stage, key: string): Promise<void> {
  await stage.client(S3Client).send(new DeleteObjectCommand(objectIn(stage, key)));
}

export function signedDelete(stage: Stage, key: string): Promise<string> {
  return getSignedUrl(stage.client(S3Client), new DeleteObjectCommand(objectIn(stage, key)), { expiresIn: 86_400 });
}

export function signedGet(stage: Stage, key: string, expiresIn = 900): Promise<string> {
  return getSignedUrl(stage.client(S3Client), new GetObjectCommand(objectIn(stage, key)), { expiresIn });
}

export function signedPut(stage: Stage, key: string, expiresIn = 900): Promise<string> {
  return getSignedUrl(stage.client(S3Client), new PutObjectCommand(objectIn(stage, key)), { expiresIn });
}
