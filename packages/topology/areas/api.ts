import { getRuns, getTasks, pollRun, postCancel, postRun, postUpload } from "#core/api/runs";
import type { Area } from "../types.ts";

/** API Gateway waits 30 s at most. */
const quick = { timeoutSeconds: 29 };

export const api: Area = {
  functions: {
    "api/start-run": { ...quick, memoryMiB: 2048 },
    "api/list-runs": quick,
    "api/read-run": { ...quick, memoryMiB: 2048 },
    "api/list-tasks": { ...quick, memoryMiB: 2048 },
    "api/cancel-run": quick,
    "api/sign-upload": quick,
  },
  routes: [
    { route: postRun, function: "api/start-run" },
    { route: getRuns, function: "api/list-runs" },
    { route: pollRun, function: "api/read-run" },
    { route: getTasks, function: "api/list-tasks" },
    { route: postCancel, function: "api/cancel-run" },
    { route: postUpload, function: "api/sign-upload" },
  ],
};
