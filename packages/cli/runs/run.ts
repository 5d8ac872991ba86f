import { randomUUID } from "node:crypto";
import { postRun } from "#core/api/runs";
import { call } from "../client.ts";
import { dropIfRefused } from "../environment.ts";
import type { WorkflowOptions } from "../options.ts";
import { readWorkflow } from "../reading.ts";
import { completeSubmission } from "../submitting.ts";
import { type FollowOptions, follow } from "./follow.ts";

export async function run(file: string, options: WorkflowOptions & FollowOptions & { simulate?: boolean }) {
  const submission = await completeSubmission(await readWorkflow(file, options));
  submission.simulate ||= options.simulate;
  const starting = call(postRun, submission, { idempotencyKey: randomUUID() });
  await follow(await starting.catch(dropIfRefused(submission.environment)), options);
}
