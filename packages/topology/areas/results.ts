import { getManifest } from "#core/api/manifest";
import type { Permission } from "../permissions.ts";
import type { Area } from "../types.ts";

const roomy = { timeoutSeconds: 300, memoryMiB: 2048 };
const progress: Permission[] = ["s3:GetObject tmp/", "s3:PutObject tmp/"];
const readSaved: Permission[] = ["s3:GetObject runs/", "s3:ListBucket runs/"];

export const results: Area = {
  functions: {
    "publish/collect": { ...roomy, may: ["loadRun", "call", "states:SendTaskSuccess"] },
    "publish/sort": { ...roomy, may: ["loadRun", "readCommand", ...progress, ...readSaved] },
    "publish/deliver": {
      ...roomy,
      may: ["loadRun", "call", "states:SendTaskSuccess", ...progress, "s3:GetObject runs/", "s3:PutObject runs/"],
    },
    "publish/verify": { ...roomy, may: ["loadRun", "readCommand", ...progress, "s3:DeleteObject runs/"] },
    "publish/wake": { ...roomy, may: ["changeRun", ...progress, "s3:DeleteObject tmp/", "s3:PutObject runs/"] },
    "api/read-manifest": { timeoutSeconds: 29, memoryMiB: 2048, may: ["dynamodb:Query", ...readSaved] },
  },
  routes: [{ route: getManifest, function: "api/read-manifest" }],
};
