import { at } from "../plan.ts";
import { addChore } from "./chores.ts";
import type { Snapshot } from "./state.ts";

/**
 * Has the clusters with `cleanup: true` closed once more, this time to remove their folders. That waits for the whole
 * run to succeed, since a resume would need them. Says whether there were any.
 */
export function startCleanup({ plan, run }: Snapshot): boolean {
  const due = Object.values(plan.clusters).filter(({ name, cleanup, provision }) => {
    const { workdir, removal } = at(run.clusters, name);
    return cleanup && !provision && workdir && !removal;
  });
  for (const { name } of due) {
    Object.assign(at(run.clusters, name), { phase: "closing", removal: "asked" });
    addChore(run, name, { action: "close" });
  }
  return due.length > 0;
}
