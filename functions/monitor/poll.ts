import { at } from "#core/plan";
import { recordFailedOrder, recordReport, recordSilence } from "#core/run/record";
import { readReport, readSections, type Section } from "#schedulers/watch";
import { answerCall } from "#services/calls";
import { CommandRef, NotYet, type Outcome, readCommand } from "#services/commands";
import { legOf } from "#services/legs";
import { changeRun } from "#services/runs";
import type { Stage } from "#services/stage";
import { loadWatched, noteSilence, readWatch } from "#services/watches";
import { step } from "../handler.ts";

const faults = {
  missing: "The run's folder is not there. The run waits for it to come back. If it was deleted, cancel and resume.",
  full: "The run's folder cannot be written to. If its disk is full or over quota, free some space and the run goes on.",
};

function record(stage: Stage, { runId, cluster, generation, fault, cursor, lines }: Section): Promise<void> {
  return changeRun(stage, runId, (snapshot) => {
    if (snapshot.run.generation !== generation) return;
    if (fault) recordSilence(snapshot, cluster, faults[fault], Date.now());
    else recordReport(snapshot, cluster, readReport(at(snapshot.plan.clusters, cluster), cursor, lines), Date.now());
  });
}

async function recordWatch(stage: Stage, instance: string, turn: number, { replies, failure }: Outcome) {
  const sections = replies.flatMap(({ exitCode, stdout }) => (exitCode === 0 ? readSections(stdout) : []));
  await Promise.all(sections.map((section) => record(stage, section)));
  const broken = replies.filter(({ exitCode }) => exitCode !== 0);
  // Records that cannot be gathered end each new watch at once. A leg that is all down pauses by itself.
  const wouldSpin = sections.some(({ fault }) => fault === "full") && sections.some(({ fault }) => !fault);
  const next = failure || wouldSpin ? "pause" : "watch";
  if (!failure && broken.length === 0) return { instance, turn, next };

  const watch = await readWatch(stage, instance);
  if (watch?.turn !== turn) return { next: "end" };
  const watched = await loadWatched(stage, watch.members);
  if (failure) await noteSilence(stage, watched, failure);
  for (const { tag, stderr } of broken) {
    await noteSilence(
      stage,
      watched.filter((one) => legOf(one) === tag),
      stderr.trim() || "The connection was lost.",
    );
  }
  return { instance, turn, next };
}

/** Reads a command that has ended, records what it says, and so wakes whoever waits for that. */
export const handler = step(CommandRef, async (command, stage) => {
  const outcome = await readCommand(stage, command);
  if (!outcome) throw new NotYet();
  const [kind, subject = "", cluster = ""] = outcome.comment.split(" ");
  if (kind === "watch") return recordWatch(stage, command.instance, Number(subject), outcome);
  if (kind === "call") await answerCall(stage, subject, command);
  if (kind === "order") {
    const problem = outcome.failure ?? outcome.replies.find(({ exitCode }) => exitCode !== 0)?.stderr.trim();
    if (problem) await changeRun(stage, subject, (snapshot) => recordFailedOrder(snapshot, cluster, problem));
  }
  return { next: "end" };
});
