import type { Resources, Retry } from "../../plan.ts";
import type { Place } from "../reading/place.ts";
import { defined } from "../resources.ts";
import type { JobFields } from "../schema/job.ts";
import { formatSize, formatTime } from "../units.ts";

const ceilings = [
  { key: "memory", resource: "memoryMiB", reason: "out-of-memory", format: formatSize },
  { key: "time", resource: "timeSeconds", reason: "timeout", format: formatTime },
] as const;

export function retryOf({ retry, resources: written }: JobFields, job: Place, resources: Resources): Retry | undefined {
  if (typeof retry !== "object") return retry === undefined ? undefined : { attempts: retry };
  for (const { key, resource, reason, format } of ceilings) {
    const [ceiling, start, place] = [retry[key], resources[resource], job.at("retry", key)];
    if (!ceiling || (job.has("resources") && !written)) continue;
    if (!start) place.refuse(`is a ceiling to grow to, so the job needs resources.${key} to start from.`);
    else if (ceiling < start) place.refuse(`is a ceiling to grow to, but is below the job's own ${format(start)}.`);
    else if (retry.on && !retry.on.includes(reason)) place.warn(`has no effect unless "on" lists ${reason}.`);
  }
  return defined({ attempts: retry.attempts, on: retry.on, memoryMiB: retry.memory, timeSeconds: retry.time });
}
