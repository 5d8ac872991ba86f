import { hash } from "node:crypto";
import { groupBy } from "#core/lists";
import { at } from "#core/plan";
import { onCluster, type Part } from "#schedulers/parts";
import { type Watched, watchScript } from "#schedulers/watch";

/** Clusters that one script can watch, with one question to their scheduler, have the same leg. */
export function legOf({ snapshot, cluster }: Watched): string {
  const { site, controller } = at(snapshot.run.clusters, cluster.name);
  const asked = cluster.scheduler === "shell" ? [] : [cluster.scheduler, cluster.prometheus, controller];
  const key = JSON.stringify([site?.user, site?.ssh, site?.jump, asked]);
  return hash("sha256", key).slice(0, 12);
}

/** A watch's parts, one for each leg. */
export function watchParts(watched: Watched[]): Part[] {
  return [...groupBy(watched, legOf)].map(([tag, members]) => {
    const states = members.map(({ snapshot, cluster }) => at(snapshot.run.clusters, cluster.name));
    const isDown = states.every(({ unreachable }) => unreachable?.part === "head");
    const pause = Math.min(30, ...members.map(({ cluster }) => Math.ceil(cluster.periodSeconds)));
    // A link that is down is tried again from the instance, so an outage costs one command an hour.
    const awaitLink = `until read -r -t ${pause}; (($? > 128)) || exit 0; on_cluster true </dev/null || ((SECONDS > 3600)); do :; done 2>/dev/null`;
    return {
      tag,
      site: at(at(states, 0), "site"),
      environments: members
        .map(({ snapshot }) => snapshot.run)
        .sort((a, b) => b.createdAt - a.createdAt)
        .map((run) => run.environment),
      script: [...(isDown ? [awaitLink] : []), onCluster(watchScript(members, isDown))].join("\n"),
    };
  });
}
