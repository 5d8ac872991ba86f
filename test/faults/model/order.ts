import { sleep } from "../simulation/clock.ts";
import type { Head } from "./head.ts";
import type { Batch, Ledger } from "./ledger.ts";
import type { Process } from "./machine.ts";
import { callsOf, encode, filesIn, list, variable, words } from "./shell.ts";
import { runPilot, runTask, startWorker } from "./work.ts";

function batchIn(step: string): Batch {
  const { tasks = "", hand = "", ...scripts } = filesIn(step);
  const rows = tasks.match(/.+/g)?.map((row) => {
    const code = scripts[`${variable(row, "script")}.sh`];
    const [, seconds, failures] = /sleep (\d+); test \$MUSTER_ATTEMPT -gt (\d+)/.exec(code).map(Number);
    const [task, attempt] = ["task", "attempt"].map((name) => Number(variable(row, name)));
    const [dir, outputs] = [variable(row, "dir"), list(row, "outputs")];
    return { run: /MUSTER_RUN=(\w+)/.exec(row)[1], task, attempt, dir, outputs, seconds, failures };
  });
  const [lanes, chains] = [list(hand, "lanes").length, list(hand, "chains").map(Number)];
  return { rows, lanes, chains, budget: Number(variable(hand, "budget")) };
}

/** Gives the receipt. */
async function sbatch({ slurm, faults, truth }: Head, ledger: Ledger, number: number, step: string) {
  const failure = (message: string) => `1 = ${encode(`sbatch: error: Batch job submission failed: ${message}`)}`;
  if (slurm.down) return failure("Unable to contact slurm controller (connect failure)");
  if (faults.strikes("submit limit")) return failure("QOSMaxSubmitJobPerUserLimit");
  const { rows } = ledger.batches.get(number);
  const submit = () =>
    slurm.submit(/--job-name=([\w.-]+)/.exec(step)[1], rows?.length ?? 1, (process, position) =>
      rows
        ? runTask(process, ledger, number, position, truth)
        : runPilot(process, ledger, `pack-${number}`, number, truth),
    );
  if (!faults.strikes("submit times out")) return `0 ${encode(`${submit()}\n`)} =`;
  if (faults.dice.chance(0.7)) sleep(faults.dice.scale(10, 120_000)).then(submit);
  return failure("Socket timed out on send/recv operation");
}

async function queueBatch(process: Process, head: Head, ledger: Ledger, number: number, step: string) {
  const batch = ledger.batches.get(number);
  if (ledger.claim(batch, process)) {
    await process.sleep(20);
    const receipt = await sbatch(head, ledger, number, step);
    await process.sleep(20);
    batch.receipt = receipt;
  }
  ledger.post(!batch.receipt?.startsWith("0 "), "receipt", number, batch.receipt ?? "unknown");
}

function handBatch({ machine, truth }: Head, ledger: Ledger, number: number, node: string) {
  if (!node) return startWorker(machine, ledger, number, truth);
  ledger.mailbox(node).push(number);
  ledger.post(false, "taken", number, node);
}

function forestall({ disk }: Head, ledger: Ledger, number: number): boolean {
  ledger.cancelled.add(number);
  if (!ledger.batches.has(number)) ledger.batches.set(number, batchIn(""));
  const batch = ledger.batches.get(number);
  batch.claim ??= "cancelled";
  if (batch.claim === "cancelled") ledger.post(true, "done", number, 0);
  disk.changed();
  return batch.claim === "cancelled";
}

async function cancelQueued(process: Process, head: Head, ledger: Ledger, numbers: number[], names: string[]) {
  const submitted = numbers.filter((number) => !forestall(head, ledger, number));
  if (submitted.length === 0) return true;
  for (const batch of submitted.map((number) => ledger.batches.get(number)))
    await process.until(() => batch.receipt || !batch.claim.alive, 30_000);
  if (head.slurm.down) return false;
  head.slurm.cancel(names);
  await process.sleep(200);
  if (names.some((name) => head.slurm.holds(name))) return false;
  for (const number of submitted) ledger.post(true, "done", number, 0);
  return true;
}

/** node/order.sh. Gives whether it got to its end. */
export async function obey(process: Process, head: Head, script: string): Promise<boolean> {
  const ledger = head.ledgers.get(variable(script, "ledger"));
  ledger.ordered = { at: Date.now(), quorum: Number(callsOf(script, "announce_order")[0][0]) };
  for (const [step, kind, rest] of script.matchAll(/^write\(\) \{$.*?^(hand|queue)_batch (\d[^|]*)/gms)) {
    const [number, node] = [Number.parseInt(rest, 10), words(rest)[1]];
    await process.sleep(5);
    if (ledger.isCancelled(number)) continue;
    if (!ledger.batches.has(number)) ledger.batches.set(number, batchIn(step));
    if (kind === "hand") handBatch(head, ledger, number, node);
    else await queueBatch(process, head, ledger, number, step);
  }
  for (const [number] of callsOf(script, "forestall")) forestall(head, ledger, Number(number));
  const [numbers] = callsOf(script, "cancel_queued");
  return !numbers || cancelQueued(process, head, ledger, numbers.map(Number), callsOf(script, "slurm_cancel")[0]);
}
