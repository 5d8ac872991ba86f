import { EventBridgeClient, PutEventsCommand } from "@aws-sdk/client-eventbridge";
import pMap from "p-map";
import { at } from "#core/plan";
import type { Snapshot } from "#core/run/state";
import { jobView } from "#core/run/view";
import type { Stage } from "./stage.ts";

const entriesPerCall = 10;

/** Puts the latest wave's news on the bus. An event may be sent twice. */
export async function announce(stage: Stage, snapshot: Snapshot): Promise<void> {
  const { plan, run } = snapshot;
  const about = { runId: run.id, name: plan.name, generation: run.generation, simulated: run.simulated };
  const notifies = plan.notify.length > 0 && !run.simulated;
  const entries = run.news.map((news) => {
    const entry = (DetailType: string, detail: object) => ({
      EventBusName: stage.settings.bus,
      Source: "muster",
      DetailType,
      Detail: JSON.stringify({ ...about, stage: stage.settings.stage, ...detail }),
    });
    if (typeof news === "string")
      return entry("Run State Change", { state: news, notifies, environment: run.environment });
    const job = at(plan.jobs, news);
    const { state, reason, exitCode, attempts, tasks } = jobView(snapshot, job);
    return entry("Job Ended", { job: job.name, state, reason, exitCode, attempts, tasks });
  });

  const calls = Array.from({ length: Math.ceil(entries.length / entriesPerCall) }, (_, n) =>
    entries.slice(n * entriesPerCall, (n + 1) * entriesPerCall),
  );
  const put = async (Entries: typeof entries) => {
    const { FailedEntryCount } = await stage.client(EventBridgeClient).send(new PutEventsCommand({ Entries }));
    if (FailedEntryCount) throw new Error(`EventBridge refused ${FailedEntryCount} events.`);
  };
  await pMap(calls, put, { concurrency: 8 });
}
