import { at, type Cluster } from "../plan.ts";
import { addChore } from "./chores.ts";
import type { Snapshot } from "./state.ts";

/**
 * Has the clusters with `cleanup: true` closed once more, this time to remove their folders. That waits for the whole
 * run to succeed, since a resume would need them. A folder that a cluster without it shares stays. Says whether there were any.
 */
export function startCleanup({ plan, run }: Snapshot): boolean {
  const clusters = Object.values(plan.clusters).filter(({ provision }) => !provision);
  const placeOf = ({ name }: Cluster) => JSON.stringify([run.clusters[name]?.site, run.clusters[name]?.workdir]);
  const kept = clusters.filter(({ cleanup }) => !cleanup).map(placeOf);
  const due = clusters.filter((cluster) => {
    const { workdir, removal } = at(run.clusters, cluster.name);
    return workdir && !removal && !kept.includes(placeOf(cluster));
  });
  for (const { name } of due) {
    Object.assign(at(run.clusters, name), { phase: "closing", removal: "asked" });
    addChore(run, name, { action: "close" });
  }
  return due.length > 0;
}
