import prettyMilliseconds from "pretty-ms";
import type { JobView, RunView } from "./api/views.ts";

const mostJobs = 5;
const teamsHosts = /\.(logic\.azure\.(com|us)|api\.powerplatform\.com|webhook\.office\.com)$/;

function failureOf([name, { reason, exitCode, tasks }]: [string, JobView]): string {
  const count = (tasks.failed ?? 0) > 1 ? ` in ${tasks.failed} tasks` : "";
  return `${name} failed${count}: ${reason === "exit" ? `exit code ${exitCode}` : reason}`;
}

/** No line of a log and no input is in it, since a channel has more readers than a stack has. */
function linesOf({ id, name, state, createdAt, endedAt = createdAt, jobs }: RunView): string[] {
  const time = prettyMilliseconds(Date.parse(endedAt) - Date.parse(createdAt), { unitCount: 2 });
  const failed = Object.entries(jobs).filter(([, job]) => job.state === "failed");
  return [
    `${name} ${state === "cancelled" ? "was cancelled" : state} after ${time} (run ${id})`,
    ...failed.slice(0, mostJobs).map(failureOf),
    ...(failed.length > mostJobs ? [`and ${failed.length - mostJobs} more`] : []),
  ];
}

/**
 * What a webhook is told of an ended run, or of a cluster that is `stuck` in its teardown. Teams takes only a card.
 * Slack reads `text`, and programs read `run`.
 */
export function noticeFor(url: URL, view: RunView, stuck?: string): object {
  const lines = stuck
    ? [`${view.name} cannot terminate the nodes of ${stuck}, and keeps trying. See: muster status ${view.id}`]
    : linesOf(view);
  if (!teamsHosts.test(url.hostname)) {
    const { id, name, state, startedBy, createdAt, endedAt, tasks } = view;
    return { text: lines.join("\n"), run: { id, name, state, startedBy, createdAt, endedAt, tasks } };
  }
  const body = lines.map((text) => ({ type: "TextBlock", text, wrap: true }));
  const card = { $schema: "http://adaptivecards.io/schemas/adaptive-card.json", type: "AdaptiveCard", version: "1.4" };
  return {
    type: "message",
    attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content: { ...card, body } }],
  };
}
