import { getLog } from "#core/api/logs";
import { getOrigin, postClean, postResume } from "#core/api/resume";
import type { Area } from "../types.ts";
import { quick } from "../types.ts";

const errands = ["loadRun", "dynamodb:Query", "sendCommand", "readCommand"] as const;

/** What is done with a run once it is under way or over. */
export const revisiting: Area = {
  functions: {
    "api/read-log": {
      ...quick,
      memoryMiB: 2048,
      may: [...errands, "s3:DeleteObject tmp/", "s3:ListBucket runs/", "s3:GetObject runs/"],
    },
    "api/read-origin": { ...quick, memoryMiB: 2048, may: ["loadRun", "dynamodb:Query"] },
    "api/resume-run": { ...quick, memoryMiB: 2048, may: [...errands, "changeRun", "planOf", "states:StartExecution"] },
    "api/clean-run": {
      ...quick,
      memoryMiB: 2048,
      may: [...errands, "changeRun", "siteOf", "s3:ListBucket runs/", "s3:DeleteObject runs/"],
    },
  },
  routes: [
    { route: getLog, function: "api/read-log" },
    { route: getOrigin, function: "api/read-origin" },
    { route: postResume, function: "api/resume-run" },
    { route: postClean, function: "api/clean-run" },
  ],
};
