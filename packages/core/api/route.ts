import type { z } from "zod";

/** One API route, described once for its handler, the gateway, the clients and the OpenAPI file. */
export interface Route {
  method: "GET" | "POST" | "DELETE";
  /** With `{name}` for each path parameter. */
  path: string;
  summary: string;
  /** The path parameters, together with the query (GET, DELETE) or the JSON body (POST). */
  request: z.ZodObject;
  response: z.ZodType;
  /** Default: 200. */
  status?: number;
}
