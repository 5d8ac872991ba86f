import type { Reason } from "#core/plan";
import { readOpened } from "#schedulers/folder";
import { linkFailed } from "#schedulers/parts";
import { changeRun, loadRun } from "#services/runs";
import { siteOf } from "#services/sites";
import { joinWatch } from "#services/watches";
import { ChoreRef, choreIn, messageOf, replyOf } from "../chore.ts";
import { step } from "../handler.ts";

/** Opens a cluster for tasks with what Prepare found, or records why it cannot be opened. */
export const handler = step(ChoreRef, async ({ runId, chore, call, error }, stage) => {
  const { cluster, state: before } = choreIn(await loadRun(stage, runId), chore);
  const reply = await replyOf(stage, { call, error });
  const opened = reply && readOpened(cluster, reply.stdout);
  const site = before.site ?? (opened && (await siteOf(stage, cluster)));

  let failure: { reason: Reason; message: string } | undefined;
  if (error) failure = { reason: cluster.provision ? "provision" : "unreachable", message: messageOf(error) };
  else if (reply && (reply.exitCode !== 0 || !opened)) {
    const stepReason = reply.stdout.includes("\nbootstrapping") ? "bootstrap" : opened ? "transfer" : "setup";
    const reason = reply.exitCode === linkFailed && cluster.ssh ? "unreachable" : stepReason;
    failure = { reason, message: reply.stderr.trim() || `Preparing ${cluster.name} failed.` };
  }

  await changeRun(stage, runId, (snapshot) => {
    const { state } = choreIn(snapshot, chore);
    delete snapshot.run.chores[chore];
    const { workdir = state.workdir, controller, maxArray } = opened ?? {};
    Object.assign(state, { site, workdir, controller, maxArray, failure, phase: failure ? "opening" : "open" });
    if (opened && cluster.scheduler === "shell" && !cluster.provision) {
      state.nodes[cluster.name] = {
        ...opened.size,
        state: "ready",
        host: "localhost",
        direct: true,
        startedAt: Date.now(),
      };
    }
  });
  if (site && !failure) await joinWatch(stage, site.instance, runId, cluster.name);
});
