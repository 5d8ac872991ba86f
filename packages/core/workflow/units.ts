import { InputError } from "../errors.ts";
import { quoted } from "./problems.ts";

const secondsIn: Record<string, number> = { d: 86_400, h: 3600, m: 60, s: 1 };
const timePart = /(\d+(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?/g;
const longestSeconds = 3650 * 86_400;
const largestMiB = 1024 ** 3;

/** Whole seconds, rounded up. Forms that schedulers read in different ways are refused. */
export function parseTime(text: string): number {
  const seconds = Math.ceil(Number(secondsOf(text.trim().toLowerCase()).toFixed(6)));
  if (Number.isNaN(seconds)) {
    throw new InputError(`${quoted(text)} is not a time. Write 90s, 30m, 12h, 2d, HH:MM:SS or D-HH:MM:SS.`);
  }
  if (seconds === 0 || seconds > longestSeconds) throw new InputError(`${quoted(text)} is not between 1s and 3650d.`);
  return seconds;
}

function secondsOf(text: string): number {
  if (text.length > 40) return Number.NaN;
  if (/^\d+(\.\d+)?$/.test(text)) throw new InputError(`"${text}" needs a unit. Write ${text}s, ${text}m or ${text}h.`);
  const short = /^(\d+):(\d\d)$/.exec(text);
  if (short) {
    const [first, second] = [Number(short[1]), Number(short[2])];
    const [long, brief] = second ? [`${first}h${second}m`, `${first}m${second}s`] : [`${first}h`, `${first}m`];
    throw new InputError(`"${text}" could mean ${first} hours or ${first} minutes. Write ${long} or ${brief}.`);
  }
  const clock = /^(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)$/.exec(text);
  if (clock)
    return Object.values(secondsIn).reduce((sum, unit, index) => sum + unit * Number(clock[index + 1] ?? 0), 0);
  if (text === "" || text.replace(timePart, "") !== "") return Number.NaN;
  const parts = [...text.matchAll(timePart)];
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * Number(secondsIn[unit.charAt(0)]), 0);
}

/** Whole MiB, rounded up. `G`, `GB` and `GiB` are all 1024 MiB, as they are to Slurm and PBS. */
export function parseSize(text: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?b?)?$/.exec(text.trim().toLowerCase()) ?? [];
  if (!amount) throw new InputError(`${quoted(text)} is not a size. Write 512M, 1.5G or 2T.`);
  if (Number(amount) === 0)
    throw new InputError(`${quoted(text)} is zero, which Slurm reads as a whole node. Give a size.`);
  if (!unit) throw new InputError(`"${amount}" needs a unit. Write ${amount}M or ${amount}G.`);
  const mebibytes = Math.ceil(Number(amount) * 1024 ** ("kmgt".indexOf(unit) - 1));
  if (mebibytes > largestMiB) throw new InputError(`${quoted(text)} is more than 1024T.`);
  return mebibytes;
}

/** In the largest unit that gives a whole number, as a workflow would spell it. */
export function formatTime(seconds: number): string {
  const [unit, size] = Object.entries(secondsIn).find(([, each]) => seconds % each === 0) ?? ["s", 1];
  return `${seconds / size}${unit}`;
}

export function formatSize(mebibytes: number): string {
  return mebibytes % 1024 === 0 ? `${mebibytes / 1024}G` : `${mebibytes}M`;
}
