import type { Submission } from "#core/api/submission";
import { InputError } from "#core/errors";
import { deployedApi } from "./connection.ts";
import { ownEnvironment } from "./environment.ts";
import { uploadFiles } from "./files.ts";
import type { Reading } from "./reading.ts";

/** Uploads the workflow's files, and saves this shell's environment for its jobs. */
export async function completeSubmission({ submission, plan, folder }: Reading): Promise<Submission> {
  if (submission.local && deployedApi()) {
    throw new InputError("--local runs on this machine's stack, but --api or MUSTER_API names another.");
  }
  const upload = await uploadFiles(plan, folder);
  return { ...submission, upload, environment: await ownEnvironment() };
}
