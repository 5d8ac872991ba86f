import { EventBridgeClient, PutEventsCommand } from "@aws-sdk/client-eventbridge";
import pMap from "p-map";
import { chunks } from "#core/lists";
import { at } from "#core/plan";
import type { Snapshot } from "#core/run/state";
import { jobView } from "#core/run/view";
import type { Stage } from "./stage.ts";

const entriesPerCall = 10;

function entryOf(stage: Stage, { plan, run }: Snapshot, DetailType: string, detail: object) {
  const about = { runId: run.id, name: plan.name, generation: run.generation, simulated: run.simulated };
  const Detail = JSON.stringify({ ...about, stage: stage.settings.stage, ...detail });
  return { EventBusName: stage.settings.bus, Source: "muster", DetailType, Detail };
}

async function put(stage: Stage, Entries: ReturnType<typeof entryOf>[]): Promise<void> {
  const { FailedEntryCount } = await stage.client(EventBridgeClient).send(new PutEventsCommand({ Entries }));
  if (FailedEntryCount) throw new Error(`EventBridge refused ${FailedEntryCount} events.`);
}

const notifies = ({ plan, run }: Snapshot) => plan.notify.length > 0 && !run.simulated;

/** Puts the latest wave's news on the bus. An event may be sent twice. */
export async function announce(stage: Stage, snapshot: Snapshot): Promise<void> {
  const { plan, run } = snapshot;
  const entries = run.news.map((news) => {
    if (typeof news === "string") {
      const detail = { state: news, notifies: notifies(snapshot), environment: run.environment };
      return entryOf(stage, snapshot, "Run State Change", detail);
    }
    const job = at(plan.jobs, news);
    const { state, reason, exitCode, attempts, tasks } = jobView(snapshot, job);
    return entryOf(stage, snapshot, "Job Ended", { job: job.name, state, reason, exitCode, attempts, tasks });
  });

  await pMap(chunks(entries, entriesPerCall), (call) => put(stage, call), { concurrency: 8 });
}

/** Nodes that cannot be terminated cost money while nobody looks at the run's status. */
export function announceFailingTeardown(stage: Stage, snapshot: Snapshot, cluster: string): Promise<void> {
  const { message } = at(snapshot.run.clusters, cluster);
  return put(stage, [entryOf(stage, snapshot, "Teardown Failing", { cluster, message, notifies: notifies(snapshot) })]);
}
