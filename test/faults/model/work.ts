import type { Ledger, Row } from "./ledger.ts";
import type { Disk, Machine, Process } from "./machine.ts";

/** What really happened, for the invariants to hold the engine's account against. */
export interface Attempt extends Row {
  disk: Disk;
  startedAt: number;
  endedAt?: number;
  /** Absent: it is running, or was killed with no chance to say so. */
  cause?: string;
}

/** Gives the fields of the end record. `stopped` gives the cause once the task has been told to stop. */
async function runAttempt(process: Process, row: Row, truth: Attempt[], stopped: () => string | false) {
  const { disk } = process.machine;
  const attempt: Attempt = { ...row, disk, startedAt: Date.now() };
  truth.push(attempt);
  process.ended.promise.then(() => {
    attempt.endedAt ??= Date.now();
  });
  const endsAt = Date.now() + row.seconds * 1000 + 5;
  while (Date.now() < endsAt && !stopped()) await process.until(stopped, endsAt - Date.now());
  const cause = stopped() || (row.attempt > row.failures ? "success" : "exit");
  Object.assign(attempt, { cause, endedAt: Date.now() });
  for (const output of cause === "success" ? row.outputs : []) disk.files.set(`${row.dir}/${output}`, Date.now());
  const ending = cause === "success" ? "0 success" : `${cause === "exit" ? 1 : 143} ${cause} = =`;
  return { ok: cause === "success", fields: [row.task, row.attempt, ending] };
}

/** node/task.sh. Gives whether it succeeded. */
export async function runTask(process: Process, ledger: Ledger, number: number, position: number, truth: Attempt[]) {
  const row = ledger.batches.get(number).rows[position];
  if (ledger.isCancelled(number) || ledger.claims.has(`${row.task}.${row.attempt}`)) return false;
  ledger.claims.add(`${row.task}.${row.attempt - 1}`).add(`${row.task}.${row.attempt}`);
  ledger.post(false, "start", number, row.task, row.attempt, process.machine.name);
  const { ok, fields } = await runAttempt(process, row, truth, () => process.interrupted && "signal");
  ledger.inbox.ends += Number(ok);
  ledger.post(!ok, "end", number, ...fields);
  return ok;
}

/** node/worker.sh */
async function runHand(process: Process, ledger: Ledger, number: number, truth: Attempt[]) {
  const batch = ledger.batches.get(number);
  if (!ledger.claim(batch, process)) return;
  const { rows, chains, lanes, budget } = batch;
  const [last, closesAt] = [chains.length - 1, Date.now() + budget * 1000];
  const stopped = () => (process.interrupted ? "preempted" : ledger.isCancelled(number) && "cancelled");
  let [next, busy, whole] = [0, lanes, true];

  async function runChain(from: number, to: number) {
    let position = from;
    while (position < to && !stopped() && (position === from || Date.now() < closesAt)) {
      const row = rows[position++];
      ledger.post(false, "start", number, row.task, row.attempt, process.machine.name);
      const { ok, fields } = await runAttempt(process, row, truth, stopped);
      ledger.post(!ok, "end", number, ...fields);
      if (!ok) break;
      if (position === to) return true;
    }
    if (position < to) ledger.post(false, "returned", number, position, to);
    return false;
  }

  async function runLane(lane: number) {
    while (next < last) if (!(await runChain(chains[next++], chains[next]))) whole = false;
    if (--busy > 0) ledger.post(true, "free", number, lane);
    else if (whole && Date.now() < closesAt) await runChain(chains[last], rows.length);
  }

  process.sleep(budget * 1000).then(() => {
    if (next >= last) return;
    ledger.post(true, "returned", number, chains[next], rows.length);
    [next, whole] = [last, false];
  });
  batch.working = true;
  ledger.post(false, "taken", number, process.machine.name);
  await Promise.all(Array.from({ length: lanes }, (_, lane) => runLane(lane)));
  batch.working = false;
  ledger.post(true, "done", number, 0);
}

export const startWorker = (machine: Machine, ledger: Ledger, number: number, truth: Attempt[], parent?: Process) =>
  machine.spawn((process) => runHand(process, ledger, number, truth), parent);

/** node/pilot.sh. With `number` it is a packed allocation. */
export async function runPilot(process: Process, ledger: Ledger, node: string, number = 0, truth: Attempt[] = []) {
  const { machine } = process;
  const mailbox = ledger.mailbox(node);
  const mustEnd = () => process.interrupted || ledger.isCancelled(number);
  if (mustEnd()) return true;
  if (number) ledger.post(true, "taken", number, machine.name);
  const workers: Process[] = [];
  const isBusy = () => workers.some(({ alive }) => alive);
  for (let busyAt = Date.now(); !mustEnd() && !(number && Date.now() - busyAt >= 120_000); ) {
    for (const hand of mailbox.splice(0)) workers.push(startWorker(machine, ledger, hand, truth, process));
    ledger.buryWorkers(machine);
    const wasBusy = isBusy();
    const hasWork = () => mailbox.length > 0 || ledger.abandoned(machine).length > 0;
    await process.until(() => mustEnd() || hasWork() || isBusy() !== wasBusy, 120_000);
    if (wasBusy || hasWork()) busyAt = Date.now();
  }
  for (const worker of workers) worker.interrupted = true;
  machine.disk.changed();
  await process.until(() => !isBusy());
  if (number) ledger.post(true, "done", number, 0);
  return true;
}
