import { randomUUID } from "node:crypto";
import { z } from "zod";
import { patternOf } from "#topology/index";
import type { Rule } from "#topology/types";
import { account, region, settings } from "./settings.ts";
import { jsonService, operation, ServiceError, type StandIn } from "./wire.ts";

export interface BusEvent {
  source: string;
  "detail-type": string;
  detail: object;
}

export type Emit = (event: BusEvent) => void;

/** Stands around the delivery of every event to the rules that match it: call `deliver` late, twice or never. */
export type Courier = (event: BusEvent, deliver: () => void) => void;

/** EventBridge's default bus. `send` is given each match. */
export function createBus(rules: Rule[], courier: Courier, send: (rule: Rule, event: BusEvent) => void): Emit {
  const resolved = rules.map((rule) => ({ ...rule, pattern: JSON.parse(patternOf(rule, settings)) }));
  return (body) => {
    const time = new Date().toISOString().replace(/\.\d+/, "");
    const event = { version: "0", id: randomUUID(), account, region, time, resources: [], ...body };
    courier(event, () => {
      for (const rule of resolved) if (matches(rule.pattern, event)) send(rule, event);
    });
  };
}

/** The part of the pattern language that the topology uses: values and prefixes. */
function matches(pattern: object, value: unknown): boolean {
  if (Array.isArray(pattern)) return [value].flat().some((one) => pattern.some((test) => passes(test, one)));
  return Object.entries(pattern).every(([key, inner]) => matches(inner, Object(value)[key]));
}

function passes(test: unknown, value: unknown): boolean {
  if (typeof test !== "object" || test === null) return test === value;
  if ("prefix" in test) return typeof value === "string" && value.startsWith(String(test.prefix));
  throw new Error(`The local stack cannot match ${JSON.stringify(test)}.`);
}

const Entry = z.object({
  Source: z.string().regex(/^(?!aws\.)/),
  DetailType: z.string().max(128),
  Detail: z.string(),
  EventBusName: z.literal(settings.bus).optional(),
});

export function createEventBridge(emit: Emit): StandIn {
  return jsonService({
    PutEvents: operation(z.object({ Entries: z.array(Entry).min(1).max(10) }), ({ Entries }) => {
      if (Buffer.byteLength(JSON.stringify(Entries)) >= 1024 * 1024) {
        throw new ServiceError("ValidationException", "Total size of the entries in the request is over the limit.");
      }
      for (const { Source, DetailType, Detail } of Entries) {
        emit({ source: Source, "detail-type": DetailType, detail: JSON.parse(Detail) });
      }
      return { FailedEntryCount: 0, Entries: Entries.map(() => ({ EventId: randomUUID() })) };
    }),
  });
}
