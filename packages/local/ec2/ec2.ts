import { parse } from "qs";
import { ZodError, z } from "zod";
import { bodyText, ServiceError, type StandIn } from "../wire.ts";
import { xmlReply } from "../xml.ts";
import { calls } from "./calls.ts";
import { type Host, LocalNodes } from "./nodes.ts";

/** EC2, with private folders and their processes for instances. Its requests are forms, keyed like `Filter.1.Name`. */
export function createEc2(host: Host, nodesOf = (host: Host) => new LocalNodes(host)) {
  const region = { nodes: nodesOf(host), groups: new Map() };

  async function perform(operation: string, input: unknown) {
    const call = calls[operation];
    if (!call) throw new ServiceError("InvalidAction", `The local stack does not answer ${operation}.`);
    try {
      return xmlReply(`${operation}Response`, await call(input, region));
    } catch (error) {
      throw error instanceof ZodError ? new ServiceError("InvalidParameterValue", z.prettifyError(error)) : error;
    }
  }

  const standIn: StandIn = {
    read(request) {
      const { Action, ...input } = parse(bodyText(request), {
        allowDots: true,
        arrayLimit: 2000,
        parameterLimit: 5000,
      });
      return { operation: String(Action), input, perform: () => perform(String(Action), input) };
    },
    refuse: ({ name, message, status }) =>
      xmlReply("Response", { Errors: { Error: { Code: name, Message: message } } }, status),
  };
  return { standIn, busy: () => [...region.nodes.all.values()].some(({ state }) => state !== "terminated") };
}
