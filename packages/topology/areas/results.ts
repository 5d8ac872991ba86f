import { getManifest } from "#core/api/manifest";
import { getOutputs, postOutputs } from "#core/api/outputs";
import type { Permission } from "../permissions.ts";
import type { Area } from "../types.ts";
import { quick } from "../types.ts";

const roomy = { timeoutSeconds: 300, memoryMiB: 2048 };

const fetching: Permission[] = [
  "loadRun",
  "dynamodb:Query",
  "sendCommand",
  "readCommand",
  "savedFiles",
  "s3:DeleteObject tmp/",
];
const progress: Permission[] = ["s3:GetObject tmp/", "s3:PutObject tmp/"];
const toBuckets: Permission[] = [
  "bucketsOf",
  "s3:GetObject allowed",
  "s3:PutObject allowed",
  "s3:ListMultipartUploadParts allowed",
];

export const results: Area = {
  functions: {
    "publish/collect": { ...roomy, may: ["loadRun", "call", "states:SendTaskSuccess"] },
    "publish/sort": { ...roomy, may: ["loadRun", "readCommand", ...progress, "savedFiles"] },
    "publish/deliver": {
      ...roomy,
      may: [
        "loadRun",
        "call",
        "states:SendTaskSuccess",
        ...progress,
        ...toBuckets,
        "s3:GetObject runs/",
        "s3:PutObject runs/",
      ],
    },
    "publish/verify": {
      ...roomy,
      may: [
        "loadRun",
        "readCommand",
        "ssm:GetParameters",
        ...progress,
        ...toBuckets,
        "s3:DeleteObject runs/",
        "s3:DeleteObject tmp/",
      ],
    },
    "publish/wake": {
      ...roomy,
      may: [
        "changeRun",
        ...progress,
        "s3:DeleteObject tmp/",
        "s3:PutObject runs/",
        "bucketsOf",
        "s3:AbortMultipartUpload allowed",
      ],
    },
    "api/read-manifest": { ...quick, memoryMiB: 2048, may: ["dynamodb:Query", "savedFiles"] },
    "api/list-outputs": { ...quick, memoryMiB: 2048, may: fetching },
    "api/read-outputs": { ...quick, memoryMiB: 2048, may: fetching },
  },
  routes: [
    { route: getManifest, function: "api/read-manifest" },
    { route: getOutputs, function: "api/list-outputs" },
    { route: postOutputs, function: "api/read-outputs" },
  ],
};
