import { Readable } from "node:stream";
import { settings } from "../settings.ts";
import { ServiceError, type StandIn, type WireReply, type WireRequest } from "../wire.ts";
import { xmlReply } from "../xml.ts";
import type { Bucket } from "./bucket.ts";

export type S3Operation = (bucket: Bucket, key: string, request: WireRequest) => WireReply | Promise<WireReply>;

const maxPutBytes = 5 * 1024 ** 3;

function headObject(bucket: Bucket, key: string) {
  const found = bucket.describe(key);
  if (!found) throw new ServiceError("NoSuchKey", "The specified key does not exist.", 404);
  const headers = {
    etag: found.etag,
    "last-modified": found.modified.toUTCString(),
    "content-length": `${found.size}`,
  };
  return { status: 200, headers, size: found.size };
}

const getObject: S3Operation = (bucket, key, request) => {
  const { headers, size } = headObject(bucket, key);
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(request.headers.range ?? "") ?? [];
  if (!first && !last) return { status: 200, headers, body: bucket.read(key) };
  const start = first ? Number(first) : Math.max(0, size - Number(last));
  const end = first && last ? Math.min(size, Number(last) + 1) : size;
  if (start >= end) throw new ServiceError("InvalidRange", "The requested range is not satisfiable", 416);
  const range = { "content-length": `${end - start}`, "content-range": `bytes ${start}-${end - 1}/${size}` };
  return { status: 206, headers: { ...headers, ...range }, body: bucket.read(key, start, end) };
};

const putObject: S3Operation = async (bucket, key, { headers, body = "" }) => {
  // So `curl -T -` from a pipe fails here as it does on AWS.
  if (body instanceof Readable && !headers["content-length"]) {
    throw new ServiceError("MissingContentLength", "You must provide the Content-Length HTTP header.", 411);
  }
  if (Number(headers["content-length"]) > maxPutBytes) throw new ServiceError("EntityTooLarge", "At most 5 GiB a PUT.");
  const chunks = body instanceof Readable ? body.iterator({ destroyOnReturn: false }) : [Buffer.from(body)];
  await bucket.write(key, chunks, () => {
    if (headers["if-none-match"] && bucket.describe(key)) throw new ServiceError("PreconditionFailed", key, 412);
  });
  return { status: 200, headers: { etag: headObject(bucket, key).headers.etag } };
};

const deleteObject: S3Operation = (bucket, key) => {
  bucket.remove(key);
  return { status: 204 };
};

const listObjects: S3Operation = (bucket, _key, { query }) => {
  const after = Buffer.from(query["continuation-token"] ?? query["start-after"] ?? "");
  const keys = bucket.keys(query.prefix ?? "").filter((key) => Buffer.compare(Buffer.from(key), after) > 0);
  const page = keys.slice(0, Math.min(1000, Number(query["max-keys"] ?? 1000)));
  const IsTruncated = page.length < keys.length;
  return xmlReply("ListBucketResult", {
    KeyCount: page.length,
    IsTruncated,
    NextContinuationToken: IsTruncated ? page.at(-1) : undefined,
    Contents: page.map((Key) => {
      const found = bucket.describe(Key);
      return { Key, Size: found?.size, ETag: found?.etag, LastModified: found?.modified.toISOString() };
    }),
  });
};

const operations: Record<string, S3Operation> = {
  HeadObject: headObject,
  GetObject: getObject,
  PutObject: putObject,
  DeleteObject: deleteObject,
  ListObjectsV2: listObjects,
};

const byMethod: Record<string, string> = {
  HEAD: "HeadObject",
  GET: "GetObject",
  PUT: "PutObject",
  DELETE: "DeleteObject",
};

function operationOf({ method, query }: WireRequest, key: string): string {
  if (key === "") return query["list-type"] && !query.delimiter ? "ListObjectsV2" : `${method} on a bucket`;
  return query["x-id"] ?? byMethod[method] ?? `${method} on an object`;
}

/** A signed URL's signature is not checked, since only the owner reaches the socket. Its method and expiry are. */
function checkSignedUrl({ method, query }: WireRequest) {
  if (!query["X-Amz-Date"]) return;
  const signedAt = Date.parse(query["X-Amz-Date"].replace(/(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:"));
  if (Date.now() > signedAt + Number(query["X-Amz-Expires"]) * 1000) {
    throw new ServiceError("AccessDenied", "Request has expired", 403);
  }
  if (query["x-id"]?.endsWith("Object") && query["x-id"] !== byMethod[method]) {
    throw new ServiceError("SignatureDoesNotMatch", `The URL was signed for ${query["x-id"]}.`, 403);
  }
}

/** S3, for the stack's own bucket. */
export function createS3(bucket: Bucket): StandIn {
  return {
    read(request) {
      const [, name, ...segments] = request.path.split("/");
      const key = decodeURIComponent(segments.join("/"));
      const operation = operationOf(request, key);
      const perform = async () => {
        if (name !== settings.bucket)
          throw new ServiceError("NoSuchBucket", `The local stack has no bucket ${name}.`, 404);
        const work = operations[operation];
        if (!work) throw new ServiceError("NotImplemented", `The local stack does not answer ${operation}.`, 501);
        checkSignedUrl(request);
        return work(bucket, key, request);
      };
      return { operation, input: { Bucket: name, Key: key, Prefix: request.query.prefix }, perform };
    },
    refuse: ({ name, message, status }) => xmlReply("Error", { Code: name, Message: message }, status),
  };
}
