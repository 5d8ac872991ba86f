import { getCheck, postCheck } from "#core/api/checks";
import type { Area } from "../types.ts";

export const check: Area = {
  functions: {
    "check/start": { timeoutSeconds: 29, memoryMiB: 2048, may: ["planOf", "sendCommand"] },
    "check/read": { timeoutSeconds: 29, may: ["readCommand"] },
  },
  routes: [
    { route: postCheck, function: "check/start" },
    { route: getCheck, function: "check/read" },
  ],
};
