import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer, request as forward } from "node:http";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { onTestFinished } from "vitest";
import { answer } from "#local/clients";
import { settings } from "#local/settings";
import { servedStack } from "#test/support/served";
import { deployment } from "./deployment.ts";
import { createStorage } from "./moto.ts";

const { bundles } = deployment("production");

export const node24 = process.env.MUSTER_TEST_NODE24 ?? (process.version.startsWith("v24.") && process.execPath);
if (!node24) throw new Error("Set MUSTER_TEST_NODE24 to the path of a Node 24, the runtime of the functions.");

/** One endpoint for signed SDK requests. DynamoDB's go to moto one at a time, as its conditional writes are not atomic. */
async function listen(moto, network) {
  let previous = Promise.resolve();
  const server = createServer(async (request, response) => {
    const { method, headers, url } = request;
    const [, service] = /\/([^/]+)\/aws4_request/.exec(headers.authorization);
    const body = await buffer(request);
    if (service === "dynamodb") {
      const relay = async () => {
        const [reply] = await once(forward(moto.endpoint, { method, headers, agent: false }).end(body), "response");
        await pipeline(reply, response.writeHead(reply.statusCode, reply.headers));
      };
      previous = previous.then(relay).catch(() => response.destroy());
      return;
    }
    const { pathname: path, searchParams } = new URL(url, "http://localhost");
    const reply = await answer(network(), "bundle", service, {
      method,
      path,
      query: Object.fromEntries(searchParams),
      headers,
      body,
    });
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * A stack whose functions are the deployed bundles, on Node 24, set up by their environment as on Lambda. Their table
 * and bucket are moto's. `handled` names those that have returned a result.
 */
export async function bundledStack(moto) {
  await createStorage(moto);
  const env = {
    MUSTER_SETTINGS: JSON.stringify(settings),
    AWS_REGION: moto.config.region,
    AWS_ACCESS_KEY_ID: "testing",
    AWS_SECRET_ACCESS_KEY: "testing",
    AWS_SESSION_TOKEN: "t".repeat(1200),
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ENDPOINT_URL: await listen(moto, () => stack.network),
    AWS_ENDPOINT_URL_S3: moto.endpoint,
    POWERTOOLS_LOG_LEVEL: "ERROR",
  };
  const runtime = fork(new URL("runtime.js", import.meta.url), [bundles], { execPath: node24, execArgv: [], env });
  const replies = new EventEmitter();
  runtime.on("message", (reply) => replies.emit(reply.id, reply));
  onTestFinished(() => void runtime.kill("SIGKILL"));

  const handled = new Set();
  const load = async (name) => async (event) => {
    const id = randomUUID();
    runtime.send({ id, name, event });
    const [{ result, error }] = await once(replies, id);
    if (error) throw Object.assign(new Error(), error);
    handled.add(name);
    return result;
  };
  // With no socket, commands take signed URLs to the host that they name.
  const stack = await servedStack({ socketPath: "", load });
  return { ...stack, handled };
}
