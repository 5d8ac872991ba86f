import { randomUUID } from "node:crypto";
import { postUpload } from "#core/api/runs";
import { signedPut } from "#services/objects";
import { route } from "../route.ts";

export const handler = route(postUpload, async (_request, stage) => {
  const archive = `uploads/${randomUUID()}.tar`;
  return { archive, url: await signedPut(stage, archive) };
});
