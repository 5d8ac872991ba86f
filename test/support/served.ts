import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { DescribeExecutionCommand, SFNClient, StartExecutionCommand, StopExecutionCommand } from "@aws-sdk/client-sfn";
import { onTestFinished } from "vitest";
import { application } from "#local/application";
import { serve } from "#local/server";
import { settings } from "#local/settings";
import { scratch, until } from "./muster.ts";
import { testStack } from "./stack.ts";

/** Muster in this process, for the ways in that only AWS has. Jobs are real, and work under the scratch folder. */
export async function servedStack({ definitions = application.definitions, load = application.load, ...options } = {}) {
  const place = scratch();
  const socketPath = join(place.root, "socket");
  const stack = testStack({ ...application, definitions, load }, { home: place.musterHome, socketPath, ...options });
  const server = createServer((request, response) => serve(stack, place.musterHome, request, response));
  await once(server.listen(socketPath), "listening");
  onTestFinished(() => void server.close());

  async function api(method, url, body) {
    const reply = await stack.request({ method, url, body: JSON.stringify(body) });
    return JSON.parse(reply.body.toString());
  }

  /** As the Step Functions console does. */
  async function startExecution(name, input) {
    const states = stack.stage.client(SFNClient);
    const stateMachineArn = `${settings.machinePrefix}run`;
    const { executionArn } = await states.send(
      new StartExecutionCommand({ stateMachineArn, name, input: JSON.stringify(input) }),
    );
    const describe = () => states.send(new DescribeExecutionCommand({ executionArn }));
    return {
      stop: () => states.send(new StopExecutionCommand({ executionArn })),
      ended: () => until(async () => (await describe()).status !== "RUNNING").then(describe),
    };
  }

  const ended = (id) => until(() => api("GET", `/runs/${id}`).then((run) => run.endedAt && run));
  return { ...stack, place, api, startExecution, ended, clusters: { here: { base_dir: place.folder } } };
}
