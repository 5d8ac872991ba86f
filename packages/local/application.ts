import { machines } from "#statemachines/index";
import { topology } from "#topology/index";
import type { FunctionName } from "#topology/types";
import document from "../schedulers/node/document.sh";
import { arnOf, type Handler } from "./lambda.ts";
import type { Application } from "./stack.ts";

const loaded = new Map<FunctionName, Promise<Handler>>();

async function importHandler(name: FunctionName): Promise<Handler> {
  const [area, file] = name.split("/");
  return (await import(`../../functions/${area}/${file}.ts`)).handler;
}

/** Muster itself. A handler is loaded when it is first called. */
export const application: Application = {
  topology,
  definitions: Object.fromEntries(Object.entries(machines).map(([name, define]) => [name, define(arnOf)])),
  document,
  load(name) {
    const handler = loaded.get(name) ?? importHandler(name);
    loaded.set(name, handler);
    return handler;
  },
};
