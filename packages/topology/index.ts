import { api } from "./areas/api.ts";
import { check } from "./areas/check.ts";
import { engine } from "./areas/engine.ts";
import { fleet } from "./areas/fleet.ts";
import { results } from "./areas/results.ts";
import { revisiting } from "./areas/revisiting.ts";
import { schedules } from "./areas/schedules.ts";
import type { Area, Rule } from "./types.ts";

const areas = [engine, api, fleet, results, revisiting, check, schedules];

/** The whole stack, as SST deploys it and the local stack serves it. */
export const topology: Required<Area> = {
  functions: Object.assign({}, ...areas.map((area) => area.functions)),
  routes: areas.flatMap((area) => area.routes ?? []),
  rules: areas.flatMap((area) => area.rules ?? []),
  everyMinute: areas.flatMap((area) => area.everyMinute ?? []),
};

/** A rule's pattern as JSON, for one stage. */
export function patternOf({ pattern }: Rule, settings: Record<"stage" | "document" | "machinePrefix", string>): string {
  return JSON.stringify(pattern)
    .replaceAll("${stage}", settings.stage)
    .replaceAll("${document}", settings.document)
    .replaceAll("${machinePrefix}", settings.machinePrefix);
}

/** All keys are strings. The index is sparse, and carries only `summary` beside its keys. */
export const table = {
  hashKey: "pk",
  rangeKey: "sk",
  index: { name: "lists", hashKey: "list", rangeKey: "position", attributes: ["summary"] },
};
