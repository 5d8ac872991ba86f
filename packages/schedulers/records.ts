import { z } from "zod";
import { reasons } from "#core/plan";
import type { NodeRecord } from "#core/run/reports";
import type { Scheduler } from "./scheduler.ts";

/** Reads what the scripts' `encode` wrote. */
export const decodeField = (field = "") => Buffer.from(field.slice(1), "base64").toString();

const Cause = z.enum(["success", "signal", ...reasons]);

const shapes: Record<string, RegExp> = {
  receipt: /^(unknown|\d+ =\S* =\S*)$/,
  taken: /^\S+$/,
  start: /^\d+ \d+ \S+$/,
  end: /^\d+ \d+ (0 success|\d+ [a-z-]+ =\S* =\S*)$/,
  returned: /^\d+ \d+$/,
  free: /^\d{1,5}$/,
  done: /^[01]$/,
};

/** One line of a ledger, as `KIND BATCH TIME FIELD...`. A line that is damaged gives nothing. */
export function readRecord(line: string, scheduler?: Scheduler): NodeRecord | undefined {
  const [, kind = "", batch, time, rest = ""] = /^([a-z]+) (\d{1,9}) (\d{13}) (.*)$/.exec(line) ?? [];
  if (!Object.hasOwn(shapes, kind) || !shapes[kind]?.test(rest)) return undefined;
  const head = { batch: Number(batch), at: Number(time) };
  const [first = "", second, third = "", ...more] = rest.split(" ");
  const attempt = { task: Number(first), attempt: Number(second) };

  switch (kind) {
    case "receipt": {
      const reply = { exitCode: Number(first), stdout: decodeField(second), stderr: decodeField(third) };
      const unknown = { outcome: "unknown", message: "the submit was cut off" } as const;
      return { ...head, kind, submit: first === "unknown" || !scheduler ? unknown : scheduler.readSubmit(reply) };
    }
    case "taken":
      return { ...head, kind, host: first };
    case "start":
      return { ...head, ...attempt, kind, host: third };
    case "end": {
      const cause = Cause.safeParse(more[0]).data;
      const [message, tail] = [more[1], more[2]].map((field) => decodeField(field) || undefined);
      return cause && { ...head, ...attempt, kind, exitCode: Number(third), cause, message, tail };
    }
    case "returned":
      return { ...head, kind, from: Number(first), to: Number(second) };
    case "free":
      return { ...head, kind, lane: Number(first) };
    default:
      return { ...head, kind: "done", crashed: first === "1" };
  }
}
