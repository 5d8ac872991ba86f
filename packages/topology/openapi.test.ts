import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { z } from "zod";
import * as views from "#core/api/views";
import { version } from "../../package.json";
import { topology } from "./index.ts";

function jsonSchema(schema, io) {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}

const schemas = Object.entries(views).map(([name, view]) => [name, jsonSchema(view, "output")]);

/** Puts a reference in the place of each view within `value`. */
function referring(value) {
  const text = JSON.stringify(value, (key, part) => {
    const [name] = (key && schemas.find(([, schema]) => isDeepStrictEqual(schema, part))) || [];
    return name ? { $ref: `#/components/schemas/${name}` } : part;
  });
  return JSON.parse(text);
}

const json = (schema) => ({ content: { "application/json": { schema } } });

const idempotencyKey = {
  name: "Idempotency-Key",
  in: "header",
  description: "The same key and body give the same run; the same key with another body is a conflict",
  schema: { type: "string" },
};

function operation({ route, function: name }) {
  const { properties = {}, required = [], ...request } = jsonSchema(route.request, "input");
  const inPath = (field) => route.path.includes(`{${field}}`);
  const inBody = (field) => route.method === "POST" && !inPath(field);
  const parameters = Object.entries(properties)
    .filter(([field]) => !inBody(field))
    .map(([field, schema]) => ({
      name: field,
      in: inPath(field) ? "path" : "query",
      required: required.includes(field),
      schema,
    }));
  const fields = Object.entries(properties).filter(([field]) => inBody(field));
  const body = { ...request, properties: Object.fromEntries(fields), required: required.filter(inBody) };
  return {
    operationId: name.replace("/", "-"),
    summary: route.summary,
    parameters: name === "api/start-run" ? [...parameters, idempotencyKey] : parameters,
    requestBody: fields.length > 0 ? json(body) : undefined,
    responses: {
      [route.status ?? 200]: { description: "Done", ...json(jsonSchema(route.response, "output")) },
      "4XX": { $ref: "#/components/responses/Refusal" },
    },
  };
}

test("docs/openapi.json describes the routes as they are (update it with vitest -u)", async () => {
  const paths = {};
  for (const entry of topology.routes) {
    paths[entry.route.path] = { ...paths[entry.route.path], [entry.route.method.toLowerCase()]: operation(entry) };
  }
  const Refusal = {
    description:
      "400: bad input. 404: no such thing. 409: it does not suit the state of things. 424: a cluster did not do as asked",
    ...json(jsonSchema(z.object({ message: z.string() }), "output")),
  };
  const iam = { type: "apiKey", name: "Authorization", in: "header", "x-amazon-apigateway-authtype": "awsSigv4" };
  const document = {
    openapi: "3.1.0",
    info: { title: "Muster", version },
    security: [{ iam: [] }],
    paths: referring(paths),
    components: {
      schemas: Object.fromEntries(schemas.map(([name, schema]) => [name, referring(schema)])),
      responses: { Refusal },
      securitySchemes: { iam },
    },
  };
  await expect(`${JSON.stringify(document, null, 2)}\n`).toMatchFileSnapshot("../../docs/openapi.json");
});

test("no two routes share a method and a path, and each has its function", () => {
  const keys = topology.routes.map(({ route }) => `${route.method} ${route.path}`);
  expect(keys).toEqual([...new Set(keys)]);
  expect(Object.keys(topology.functions)).toEqual(expect.arrayContaining(topology.routes.map((each) => each.function)));
});
