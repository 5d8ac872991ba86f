import type { Route } from "#core/api/route";
import type { Permission } from "./permissions.ts";

/** A function is named by its file under `functions/`, such as `run/submit`. */
export type FunctionName = `${string}/${string}`;

export type MachineName = "run" | "provision" | "monitor" | "publish" | "teardown";

export interface FunctionSpec {
  /** All that its role allows. permissions.test.ts holds this to the calls that its code can make. */
  may: Permission[];
  /** Default: 60. */
  timeoutSeconds?: number;
  /** Default: 1024. */
  memoryMiB?: number;
}

/** For a function behind a route: API Gateway waits 30 s at most. */
export const quick = { timeoutSeconds: 29 };

export interface Rule {
  name: string;
  /** An EventBridge pattern over the default bus. `${stage}`, `${document}` and `${machinePrefix}` stand for those settings. */
  pattern: Record<string, unknown>;
  /** It gets the whole event. */
  target: { function: FunctionName } | { machine: MachineName };
}

/** The functions of one area, and the ways in to them. */
export interface Area {
  functions: Record<FunctionName, FunctionSpec>;
  routes?: { route: Route; function: FunctionName }[];
  rules?: Rule[];
  /** Called by the one-minute schedule. */
  everyMinute?: FunctionName[];
}
