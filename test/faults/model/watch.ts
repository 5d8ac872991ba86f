import type { Head } from "./head.ts";
import type { Process } from "./machine.ts";
import { callsOf, encode } from "./shell.ts";

function followed(head: Head, script: string) {
  return callsOf(script, "follow").map(([name, path, ...numbers]) => {
    const [cursor, quorum, queueAt, eager] = numbers.map(Number);
    return { name, ledger: head.ledgers.get(path), cursor, quorum, queueAt, eager };
  });
}

type Followed = ReturnType<typeof followed>[number];

function ask({ slurm }: Head, follows: Followed[]) {
  const all = slurm.down ? undefined : slurm.query();
  for (const { name, ledger, eager } of follows) {
    const rows = all?.filter((row) => row.includes(`.${name.split(" ")[0]}.`));
    const text = rows?.join("\n") ?? "slurm_load_jobs error: Unable to contact slurm controller";
    const alarms = rows?.filter((row) => !/\|(PENDING|RUNNING|COMPLETED)\|/.test(row)).join() ?? "down";
    const known = ledger.queue;
    Object.assign(ledger, { asked: Date.now(), queue: { at: Date.now(), code: Number(!rows), text, alarms } });
    if (eager || alarms !== known.alarms) ledger.ring();
    else if (text !== known.text) ledger.ring(false);
  }
}

const lastReport = ({ ledger, cursor }: Followed) => Math.max(cursor, ...ledger.reports.keys());

function report(follow: Followed): string[] {
  const { name, ledger, cursor, queueAt } = follow;
  if (ledger.inbox.news) {
    ledger.reports.set(lastReport(follow) + 1, ledger.inbox.lines);
    ledger.inbox = { lines: [], news: false, urgent: false, ends: 0 };
    for (const number of ledger.reports.keys()) if (number < cursor) ledger.reports.delete(number);
  }
  const last = lastReport(follow);
  const { at, code, text } = ledger.queue;
  return [
    `ledger ${name} ${last}`,
    ...(at > queueAt ? [`queue ${at} ${code} ${encode(text)}`] : []),
    ...Array.from({ length: last - cursor }, (_, n) => ledger.reports.get(cursor + 1 + n) ?? []).flat(),
  ];
}

/** node/watch.sh. `mustReport` stands for a line on its input, or the end of that. */
export async function watch(process: Process, head: Head, script: string, mustReport: () => boolean) {
  const follows = followed(head, script);
  const [period, gather, longest] = callsOf(script, "watch_ledgers")[0].map((seconds) => Number(seconds) * 1000);
  const began = Date.now();
  const isUrgent = (follow: Followed) => {
    const { ordered, inbox } = follow.ledger;
    if (ordered.at >= began - 2000) follow.quorum = Math.min(follow.quorum, ordered.quorum);
    return inbox.urgent || inbox.ends >= follow.quorum || follow.ledger.reports.has(follow.cursor + 1);
  };
  const hasNews = () => follows.some(({ ledger }) => ledger.inbox.news);
  const askAt = () => {
    const asked = Math.max(...follows.map(({ ledger }) => ledger.asked));
    return (asked || Math.min(...follows.map(({ ledger }) => ledger.opened))) + period;
  };
  const asks = /^query\(\)/m.test(script);
  const isDue = () => mustReport() || follows.some(isUrgent);
  const hasDead = () => follows.some(({ ledger }) => ledger.abandoned(head.machine).length > 0);

  await process.until(isDue, Math.min(300, longest));
  while (Date.now() - began < longest && !isDue()) {
    if (asks && Date.now() >= askAt()) ask(head, follows);
    for (const { ledger } of follows) ledger.buryWorkers(head.machine);
    const quiet = Math.min(gather * 10, ...follows.map(({ ledger }) => Date.now() - (ledger.ordered.at || -Infinity)));
    const gatheredAt = hasNews() ? began + Math.max(1000, quiet / 10) : Infinity;
    if (Date.now() >= gatheredAt) break;
    const wakeAt = Math.min(began + longest, gatheredAt, asks ? askAt() : Infinity);
    const hadNews = hasNews();
    await process.until(() => isDue() || hasDead() || hasNews() !== hadNews, Math.max(100, wakeAt - Date.now()));
  }
  await process.sleep(10);
  return follows.flatMap(report).join("\n");
}
