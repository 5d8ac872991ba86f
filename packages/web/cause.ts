import type { TaskView } from "#core/api/views";

type Outcome = Pick<TaskView, "message" | "reason" | "exitCode">;

/** Why a job or a task failed, in a word or two. */
export const briefCause = ({ reason, exitCode }: Outcome) =>
  reason === "exit" && exitCode !== undefined ? `exit ${exitCode}` : reason;

/** Why a job or a task waits or failed. */
export const cause = (outcome: Outcome) => outcome.message ?? briefCause(outcome);
