import { expect, test } from "vitest";
import { noticeFor } from "./notice.ts";

const failed = (reason, count) => ({ state: "failed", reason, tasks: { failed: count }, logTail: "private" });
const view = {
  id: "3f2a",
  name: "wing",
  state: "failed",
  createdAt: "2027-01-04T10:00:00Z",
  endedAt: "2027-01-04T11:05:09Z",
  jobs: Object.fromEntries([..."abcdefg"].map((name, n) => [name, failed("timeout", n + 1)])),
};

test("Slack gets text, which names the first failed jobs and counts the rest", () => {
  const lines = noticeFor(new URL("https://hooks.slack.com/services/T/B/x"), view).text.split("\n");
  expect(lines.slice(0, 3)).toEqual([
    "wing failed after 1h 5m (run 3f2a)",
    "a failed: timeout",
    "b failed in 2 tasks: timeout",
  ]);
  expect(lines.slice(6)).toEqual(["and 2 more"]);
});

test.each([
  "prod-1.westeurope.logic.azure.com:443",
  "default1.00.environment.api.powerplatform.com",
  "team.webhook.office.com",
])("Teams at %s gets an adaptive card", (host) => {
  const notice = noticeFor(new URL(`https://${host}/x`), { ...view, state: "cancelled", jobs: {} });
  const body = [{ type: "TextBlock", text: "wing was cancelled after 1h 5m (run 3f2a)" }];
  expect(notice).toMatchObject({
    type: "message",
    attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content: { type: "AdaptiveCard", body } }],
  });
});
