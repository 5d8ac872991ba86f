import { getCheck, postCheck } from "#core/api/checks";
import type { Area } from "../types.ts";
import { quick } from "../types.ts";

export const check: Area = {
  functions: {
    "check/start": { ...quick, memoryMiB: 2048, may: ["planOf", "sendCommand"] },
    "check/read": { ...quick, may: ["readCommand"] },
  },
  routes: [
    { route: postCheck, function: "check/start" },
    { route: getCheck, function: "check/read" },
  ],
};
