import { randomUUID } from "node:crypto";
import { postCancel } from "#core/api/runs";
import { call } from "../client.ts";
import { print, printJson } from "../output.ts";
import { type FollowOptions, untilEnded } from "./follow.ts";

export async function cancel(id: string, { json, detach }: FollowOptions): Promise<void> {
  const asked = await call(postCancel, { id }, { idempotencyKey: randomUUID() });
  const run = detach ? asked : await untilEnded(asked);
  if (json) printJson(run);
  else if (run.state === "running") print(`Run ${run.id} is stopping.`);
  else if (run.state === "cancelled") print(`Run ${run.id} is cancelled.`);
  else print(`Run ${run.id} had already ${run.state}.`);
}
