import { getRuns, getTasks, pollRun, postCancel, postRun, postUpload } from "#core/api/runs";
import type { Area } from "../types.ts";
import { quick } from "../types.ts";

export const api: Area = {
  functions: {
    "api/start-run": { ...quick, memoryMiB: 2048, may: ["startRun"] },
    "api/list-runs": { ...quick, may: ["dynamodb:Query"] },
    "api/read-run": { ...quick, memoryMiB: 2048, may: ["loadRun", "dynamodb:Query"] },
    "api/list-tasks": { ...quick, memoryMiB: 2048, may: ["loadRun", "dynamodb:Query"] },
    "api/cancel-run": { ...quick, may: ["changeRun", "dynamodb:Query"] },
    "api/sign-upload": { ...quick, may: ["s3:PutObject uploads/"] },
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
