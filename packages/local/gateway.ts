import { randomUUID } from "node:crypto";
import { unescape as decodeSegment } from "node:querystring";
import type { APIGatewayProxyStructuredResultV2 } from "aws-lambda";
import type { Area } from "#topology/types";
import type { Invoke } from "./lambda.ts";
import { account, user } from "./settings.ts";

export interface ApiRequest {
  method: string;
  /** The path and the query. */
  url: string;
  headers?: Record<string, string | string[] | undefined>;
  body?: string | Buffer;
}

export interface ApiReply {
  status: number;
  headers: Record<string, string>;
  body: Buffer;
}

export const apiError = (status: number, message: string): ApiReply => ({
  status,
  headers: { "content-type": "application/json" },
  body: Buffer.from(JSON.stringify({ message })),
});

export const tooLarge = apiError(413, "A request to the API holds at most 6 MB.");

const timeoutMillis = 30_000;

/** API Gateway's HTTP API: routes to functions, as payload 2.0. The caller is always the stack's owner. */
export function createGateway(routes: Required<Area>["routes"], invoke: Invoke) {
  const matchers = routes
    .map(({ route, function: name }) => ({
      name,
      routeKey: `${route.method} ${route.path}`,
      pattern: new RegExp(
        `^${route.method} ${route.path.replaceAll(".", "\\.").replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`,
      ),
    }))
    // The most specific route wins.
    .sort((one, other) => one.routeKey.split("{").length - other.routeKey.split("{").length);

  return async ({ method, url, headers = {}, body }: ApiRequest): Promise<ApiReply> => {
    const { pathname, search, searchParams } = new URL(url, "http://gateway");
    const match = matchers.find(({ pattern }) => pattern.test(`${method} ${pathname}`));
    if (!match) return apiError(404, "Not Found");
    const parameters = Object.entries(match.pattern.exec(`${method} ${pathname}`)?.groups ?? {});
    const query = [...searchParams.keys()].map((name) => [name, searchParams.getAll(name).join(",")]);
    const isBinary = Buffer.isBuffer(body) && headers["content-type"] === "application/octet-stream";
    const event = {
      version: "2.0",
      routeKey: match.routeKey,
      rawPath: pathname,
      rawQueryString: search.slice(1),
      headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), `${value}`])),
      queryStringParameters: query.length > 0 ? Object.fromEntries(query) : undefined,
      pathParameters:
        parameters.length > 0
          ? Object.fromEntries(parameters.map(([name, it]) => [name, decodeSegment(it)]))
          : undefined,
      requestContext: {
        accountId: account,
        requestId: randomUUID(),
        timeEpoch: Date.now(),
        http: { method, path: pathname },
        authorizer: { iam: { userArn: user } },
      },
      body: body?.toString(isBinary ? "base64" : "utf8") || undefined,
      isBase64Encoded: isBinary,
    };
    const late = Promise.withResolvers<ApiReply>();
    const timer = setTimeout(late.resolve, timeoutMillis, apiError(503, "Service Unavailable"));
    return Promise.race([invoke(match.name, event).then(replyOf, failureOf), late.promise]).finally(() =>
      clearTimeout(timer),
    );
  };
}

function replyOf(result: unknown): ApiReply {
  const { statusCode = 200, headers = {}, body = "", isBase64Encoded } = result as APIGatewayProxyStructuredResultV2;
  return {
    status: statusCode,
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, `${value}`])),
    body: Buffer.from(body, isBase64Encoded ? "base64" : "utf8"),
  };
}

const failureOf = (error: Error) => (error.name === "RequestTooLargeException" ? tooLarge : apiError(500, `${error}`));
