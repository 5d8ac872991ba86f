import type { Submission } from "#core/api/submission";
import { compile } from "#core/workflow/compile";
import { WorkflowError } from "#core/workflow/problems";

type Rest = Omit<Submission, "workflow">;

export const compiled = (workflow: Submission["workflow"], rest: Rest = {}) =>
  compile({ workflow, filename: "wing.yaml", ...rest });

export const planOf = (workflow: Submission["workflow"], rest?: Rest) => compiled(workflow, rest).plan;

/** The message that a workflow is refused with. */
export function refusal(workflow: Submission["workflow"], rest?: Rest): string {
  try {
    compiled(workflow, rest);
  } catch (error) {
    if (error instanceof WorkflowError) return error.message;
    throw error;
  }
  throw new Error("The workflow was accepted.");
}

/** A workflow of one job, `a`, with these keys, on a cluster with those. */
export const oneJob = (job: object, cluster?: object) => ({
  ...(cluster && { clusters: { c: cluster } }),
  jobs: { a: { ...("script" in job || "roles" in job ? {} : { run: "true" }), ...job } },
});
