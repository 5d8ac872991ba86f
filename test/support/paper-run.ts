import { taskTotal } from "#core/plan";
import { decide } from "#core/run/effects";
import { recordReport } from "#core/run/record";
import { newRun, numbered } from "#core/run/state";
import { Tasks } from "#core/run/tasks";
import { runView } from "#core/run/view";
import { compile } from "#core/workflow/compile";

/** A run of one cluster with no stack and no clock: the test plays the cluster, and the engine's decisions are real. */
export class PaperRun {
  now = 1_800_000_000_000;
  snapshot;
  cluster;
  name;

  /** `opened` is what the cluster turns out to be, such as its `nodes` or `maxArray`. */
  constructor(workflow, opened = {}) {
    const { plan } = compile({ workflow });
    const run = newRun(plan, { id: "paperrun00", startedBy: "test", simulated: false, createdAt: this.now });
    this.snapshot = { plan, run, tasks: new Tasks(taskTotal(plan)) };
    [this.name] = Object.keys(plan.clusters);
    this.cluster = Object.assign(run.clusters[this.name], { phase: "open", maxArray: 1001, ...opened });
    this.decide();
  }

  view = () => runView(this.snapshot);
  task = (number) => this.snapshot.tasks.get(number);

  decide() {
    const { run } = this.snapshot;
    const effects = decide(this.snapshot, run.wave, this.now);
    if (this.cluster.phase !== "closing") return effects;
    Object.assign(run, { chores: {} });
    this.cluster.phase = "closed";
    return decide(this.snapshot, run.wave, this.now);
  }

  /** Each with its `number` and its live `tasks` in their order. */
  batches() {
    const live = this.snapshot.tasks.byBatch();
    const inOrder = (a, b) => this.task(a).position - this.task(b).position;
    return numbered(this.cluster.batches).map(([number, batch]) => ({
      ...batch,
      number,
      tasks: (live.get(number) ?? []).sort(inOrder),
    }));
  }

  report(records, queue?) {
    const stamped = records.map((record) => ({ at: this.now, ...record }));
    recordReport(this.snapshot, this.name, { cursor: this.cluster.cursor + 1, records: stamped, queue }, this.now);
    return this.decide();
  }

  receipt = (batch, submit = { outcome: "accepted", id: `${batch.number}` }) =>
    this.report([{ kind: "receipt", batch: batch.number, submit }]);

  startRecord(task) {
    const { batch, attempt } = this.task(task);
    return { kind: "start", batch, task, attempt, host: "n1" };
  }

  endRecords = (task, cause = "success", exitCode = cause === "success" ? 0 : 1) => [
    this.startRecord(task),
    { ...this.startRecord(task), kind: "end", cause, exitCode },
  ];

  /** The scheduler answers, this many seconds later: with rows for a batch, or with an error. */
  queue(seconds, batch, rows) {
    this.now += seconds * 1000;
    if (typeof rows === "string") return this.report([], { at: this.now, error: rows });
    const named = rows.map((row) => ({ name: batch.name, id: `${batch.number}`, positions: [0], ...row }));
    return this.report([], { at: this.now, rows: named });
  }
}
