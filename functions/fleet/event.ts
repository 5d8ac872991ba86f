import { z } from "zod";
import { loseInstance } from "#core/fleet/nodes";
import { registeredNodes } from "#services/fleet/registry";
import { changeRun } from "#services/runs";
import { step } from "../handler.ts";

/** A spot instance's two-minute warning has no state. */
const Event = z.object({ detail: z.object({ "instance-id": z.string(), state: z.string().optional() }) });

/** EC2 tells of every instance in the account. One that a run still counts on has its tasks moved elsewhere. */
export const handler = step(Event, async ({ detail: { "instance-id": id, state } }, stage) => {
  const [node] = await registeredNodes(stage, id);
  if (!node || node.state === "terminating") return;
  const lost = state
    ? ({ reason: "node-failure", message: `The instance ${id} was shut down.` } as const)
    : ({ reason: "preempted", message: `EC2 took back the spot instance ${id}.` } as const);
  await changeRun(stage, node.runId, (snapshot) => loseInstance(snapshot, node.cluster, id, lost, Date.now()));
});
