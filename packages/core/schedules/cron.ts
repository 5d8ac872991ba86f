import { Cron, CronPattern } from "croner";
import { InputError } from "../errors.ts";
import { toRanges } from "../lists.ts";

export interface Timing {
  /** As in crontab: minute, hour, day of the month, month and day of the week. */
  cron: string;
  timeZone: string;
}

const weekdays = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const example = 'as in "30 6 * * MON-FRI" (minute, hour, day, month, weekday)';

function readPattern(cron: string): CronPattern {
  try {
    // Names aside, the letters and signs of other dialects mean different things to different schedulers.
    if (!/^(@[a-z]+|([-\d*,/\s]|[a-z]{3})+)$/i.test(cron))
      throw new Error("it may hold only numbers, names and * , - /");
    if (!cron.startsWith("@") && cron.trim().split(/\s+/).length !== 5) throw new Error("it needs five fields");
    return new CronPattern(cron.trim(), undefined, { sloppyRanges: true });
  } catch (error) {
    const cause = Object(error).message.replace(/^CronPattern: |\.$/g, "");
    throw new InputError(`"${cron}" is no cron expression: ${cause}. Write it ${example}.`);
  }
}

/** Such as `0-5,30`. A flag's place stands for the value `first` higher. */
function field(flags: number[], first: number): string {
  if (flags.every(Boolean)) return "*";
  const values = flags.flatMap((flag, place) => (flag ? first + place : []));
  return toRanges(values)
    .map(([from, to]) => (from === to ? from : `${from}-${to}`))
    .join(",");
}

/** EventBridge Scheduler's form, which has a year, counts Sunday as 1 and wants `?` for one of its two day fields. */
export function schedulerExpression(cron: string): string {
  const { minute, hour, day, month, dayOfWeek, starDOM, starDOW } = readPattern(cron);
  if (!starDOM && !starDOW) {
    throw new InputError(`"${cron}" names both days of the month and weekdays. Make a schedule for each.`);
  }
  const named = weekdays.filter((_, number) => dayOfWeek[number]).join(",");
  const [days, weekday] = starDOW ? [field(day, 1), "?"] : ["?", named];
  return `cron(${field(minute, 0)} ${field(hour, 0)} ${days} ${field(month, 1)} ${weekday} *)`;
}

/** Like EventBridge Scheduler, it leaves out a time that the clocks skip, and takes one that they repeat once. */
export function nextTurn({ cron, timeZone }: Timing, after: Date): Date | undefined {
  const turns = new Cron(cron.trim(), { timezone: timeZone, sloppyRanges: true });
  let turn = turns.nextRun(after);
  while (turn && !turns.match(turn)) turn = turns.nextRun(turn);
  return turn ?? undefined;
}

/** Throws if the time zone is unknown, the expression is wrong or its day never comes. */
export function firstTurn(timing: Timing): Date {
  onTheWall(new Date(), timing.timeZone);
  schedulerExpression(timing.cron);
  const turn = nextTurn(timing, new Date());
  if (!turn) throw new InputError(`"${timing.cron}" names a day that never comes.`);
  return turn;
}

/** `2027-01-04` and `06:30`. */
export function onTheWall(moment: Date, timeZone: string): { date: string; time: string } {
  try {
    // Scheduler knows only zones with names, where Intl would take an offset too.
    const text = moment.toLocaleString("sv-SE", { timeZone: timeZone.replace(/^[+-].*/, "?") });
    return { date: text.slice(0, 10), time: text.slice(11, 16) };
  } catch {
    throw new InputError(`"${timeZone}" is no time zone. Name one such as Europe/Madrid or UTC.`);
  }
}

/** Puts a turn's scheduled time in the place of `{date}` and `{time}`. */
export function inputsAt<Value>(inputs: Record<string, Value> = {}, turn: Date, timeZone: string) {
  const { date, time } = onTheWall(turn, timeZone);
  const fill = (value: Value) =>
    typeof value === "string" ? value.replaceAll("{date}", date).replaceAll("{time}", time) : value;
  return Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, fill(value)]));
}
