import { type BootReport, recordBoot, startingNodes } from "#core/fleet/boot";
import { nodesIn } from "#core/fleet/nodes";
import { at } from "#core/plan";
import type { Node, Snapshot } from "#core/run/state";
import { readConfigure } from "#schedulers/fleet/scripts";
import { unless } from "#services/errors";
import { isAgentOnline } from "#services/fleet/agent";
import { bootLog, terminate } from "#services/fleet/instances";
import { moveNodes } from "#services/fleet/registry";
import { putObject } from "#services/objects";
import { changeRun, loadRun } from "#services/runs";
import type { Stage } from "#services/stage";
import { ChoreRef, choreIn, replyOf } from "../chore.ts";
import { step } from "../handler.ts";

const mostBootLogs = 3;

const instanceIds = (nodes: [string, Node][]) => nodes.flatMap(([, node]) => node.instanceId ?? []);

/** Gives a sentence about the first log. A failed `provision.setup` has quoted its own output already. */
async function keepBootLogs(stage: Stage, runId: string, failed: [string, Node][]): Promise<string | undefined> {
  const culprits = failed.filter(([, { lost }]) => lost).slice(0, mostBootLogs);
  const sentences = culprits.map(async ([name, node]) => {
    const key = `runs/${runId}/boot/${name}-${node.instanceId}.log`;
    const log = (await bootLog(stage, at(node, "instanceId"))) || "EC2 has no console output for it.\n";
    await putObject(stage, key, log);
    const end = node.lost?.reason === "setup" ? "" : log.trimEnd().slice(-400);
    return `\nIts boot log is ${key} in the stack's bucket.${end && ` It ends:\n${end}`}`;
  });
  return (await Promise.all(sentences))[0];
}

function nextStep(snapshot: Snapshot, number: number) {
  if (!snapshot.run.chores[number]) return "end";
  const { chore, cluster, state } = choreIn(snapshot, number);
  if (startingNodes(state, chore).length > 0) return "configure";
  if (chore.action === "open")
    return nodesIn(state, "ready").length > at(cluster, "provision").minCount ? "prepare" : "launch";
  delete snapshot.run.chores[number];
  return "end";
}

/** Records which nodes have come up and which never will, and says what the chore does next. */
export const handler = step(ChoreRef, async ({ runId, chore, call, error }, stage) => {
  const reply = await replyOf(stage, { call, error }).catch(unless("NoReply"));
  const { baseDir, ...heard } = readConfigure(reply?.stdout ?? "");
  const draft = await loadRun(stage, runId);
  const head = at(choreIn(draft, chore).state, "site").instance;
  const log = await keepBootLogs(stage, runId, recordBoot(draft, chore, heard, Date.now()));
  const report: BootReport = { ...heard, log };

  const { failed, ready, next } = await changeRun(stage, runId, (snapshot) => {
    const { state } = choreIn(snapshot, chore);
    state.defaultBaseDir = baseDir || state.defaultBaseDir;
    const failed = recordBoot(snapshot, chore, report, Date.now());
    return {
      failed: instanceIds(failed),
      ready: instanceIds(nodesIn(state, "ready")),
      next: nextStep(snapshot, chore),
    };
  });
  await moveNodes(stage, runId, ready, "ready");
  await moveNodes(stage, runId, failed, "terminating");
  await terminate(stage, failed);

  const mustWait = next === "configure" && !baseDir && (call || error || !(await isAgentOnline(stage, head)));
  return { runId, chore, next: mustWait ? "wait" : next };
});
