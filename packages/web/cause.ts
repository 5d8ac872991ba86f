import type { TaskView } from "#core/api/views";

/** Why a job or a task waits or failed. */
export function cause({ message, reason, exitCode }: Pick<TaskView, "message" | "reason" | "exitCode">) {
  return message ?? (reason === "exit" ? `Exited with code ${exitCode}.` : reason);
}
