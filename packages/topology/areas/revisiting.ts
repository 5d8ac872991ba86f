import { getLog } from "#core/api/logs";
import type { Area } from "../types.ts";

/** What is done with a run once it is under way or over. */
export const revisiting: Area = {
  functions: {
    "api/read-log": {
      timeoutSeconds: 29,
      memoryMiB: 2048,
      may: ["loadRun", "dynamodb:Query", "sendCommand", "readCommand", "s3:DeleteObject tmp/"],
    },
  },
  routes: [{ route: getLog, function: "api/read-log" }],
};
