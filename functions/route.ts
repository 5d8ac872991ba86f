import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import type { Route } from "#core/api/route";
import { ClusterError, ConflictError, InputError, NotFoundError } from "#core/errors";
import type { Stage } from "#services/stage";
import { step } from "./handler.ts";

const Texts = z.record(z.string(), z.string());

/** The parts of API Gateway's payload 2.0 that routes read. */
const GatewayEvent = z.object({
  headers: Texts.default({}),
  pathParameters: Texts.optional(),
  queryStringParameters: Texts.optional(),
  body: z.string().optional(),
  isBase64Encoded: z.boolean().default(false),
  requestContext: z.object({ authorizer: z.object({ iam: z.object({ userArn: z.string() }) }) }),
});

type GatewayEvent = z.infer<typeof GatewayEvent>;

interface Caller {
  /** An IAM ARN, or the user's name on the local stack. */
  identity: string;
  idempotencyKey?: string;
}

/** Lambda takes and gives 6 MB at most. With gzip, that is room for a large sweep table or graph. */
const gzip = { worthBytes: 2 ** 20, mostBytes: 64 * 2 ** 20 };

function bodyOf({ body, headers, isBase64Encoded }: GatewayEvent): object {
  if (!body) return {};
  try {
    const sent = Buffer.from(body, isBase64Encoded ? "base64" : "utf8");
    const bytes = headers["content-encoding"] === "gzip" ? gunzipSync(sent, { maxOutputLength: gzip.mostBytes }) : sent;
    return z.looseObject({}).parse(JSON.parse(bytes.toString()));
  } catch {
    throw new InputError("The request's body must be a JSON object, of 64 MiB at most once unpacked.");
  }
}

function requestOf<Schema extends z.ZodType>(schema: Schema, event: GatewayEvent): z.output<Schema> {
  const request = schema.safeParse({ ...event.queryStringParameters, ...bodyOf(event), ...event.pathParameters });
  if (request.success) return request.data;
  const problems = request.error.issues.map(({ path, message }) => `${path.join(".") || "request"}: ${message}`);
  throw new InputError(problems.join("\n"));
}

function statusOf(error: InputError): number {
  if (error instanceof NotFoundError) return 404;
  if (error instanceof ClusterError) return 424;
  return error instanceof ConflictError ? 409 : 400;
}

function reply(event: GatewayEvent, statusCode: number, value: unknown) {
  const body = JSON.stringify(value ?? null);
  const headers = { "content-type": "application/json" };
  if (body.length < gzip.worthBytes || !event.headers["accept-encoding"]?.includes("gzip"))
    return { statusCode, headers, body };
  const packed = gzipSync(body, { level: 1 }).toString("base64");
  return { statusCode, headers: { ...headers, "content-encoding": "gzip" }, body: packed, isBase64Encoded: true };
}

/** The handler of one API route. The user's mistakes become 4xx replies; any other error fails the function. */
export function route<Definition extends Route>(
  definition: Definition,
  work: (
    request: z.output<Definition["request"]>,
    stage: Stage,
    caller: Caller,
  ) => Promise<z.input<Definition["response"]>>,
) {
  return step(GatewayEvent, async (event, stage) => {
    const identity = event.requestContext.authorizer.iam.userArn;
    try {
      const request = requestOf<Definition["request"]>(definition.request, event);
      const response = await work(request, stage, { identity, idempotencyKey: event.headers["idempotency-key"] });
      return reply(event, definition.status ?? 200, response);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return reply(event, statusOf(error), { message: error.message });
    }
  });
}
