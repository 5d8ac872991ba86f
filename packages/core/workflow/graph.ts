import { number } from "../counts.ts";
import { limits } from "./limits.ts";
import { quoted, suggestion } from "./problems.ts";
import type { Place } from "./reading/place.ts";
import type { JobFields } from "./schema/job.ts";

/** A job as written, linked to the others. */
export interface Vertex {
  name: string;
  place: Place;
  fields: JobFields;
  /** Includes `each`. */
  needs: Set<Vertex>;
  each?: Vertex;
}

/** The jobs in dependency order, which is the file's order wherever that works. */
export function orderJobs(written: Omit<Vertex, "needs">[]): Vertex[] {
  const jobs: Vertex[] = written.map((job) => ({ ...job, needs: new Set() }));
  const byName = new Map(jobs.map((job) => [job.name, job]));
  const link = (job: Vertex, name: string, ...path: (string | number)[]) => {
    const need = byName.get(name);
    if (need) job.needs.add(need);
    else
      job.place.at(...path).refuse(
        `unknown job ${quoted(name)}. ${suggestion(
          name,
          [...byName.keys()].filter((each) => each !== job.name),
        )}`,
      );
    return need;
  };
  for (const job of jobs) {
    for (const [index, name] of job.fields.needs?.entries() ?? []) link(job, name, "needs", index);
    if (job.fields.each !== undefined) job.each = link(job, job.fields.each, "each");
  }
  linkHandlers(jobs);
  return sorted(jobs);
}

const isHandler = ({ fields }: Vertex) => (fields.when ?? "success") !== "success";

/** A `when: failure` or `when: always` job that names no needs waits for every ordinary job that does not wait for it. */
function linkHandlers(jobs: Vertex[]): void {
  const ordinary = jobs.filter((job) => !isHandler(job));
  const handlers = new Set(jobs.filter((job) => isHandler(job) && job.needs.size === 0));
  const dependants = new Map(jobs.map((job): [Vertex, Vertex[]] => [job, []]));
  let total = 0;
  for (const job of jobs) {
    for (const need of job.needs) dependants.get(need)?.push(job);
    total += handlers.has(job) ? ordinary.length : job.needs.size;
    if (total > limits.needs)
      job.place.stop(`the jobs have more needs in all than the limit of ${number(limits.needs)}.`);
  }
  for (const handler of handlers) {
    const downstream = new Set([handler]);
    for (const reached of downstream) for (const next of dependants.get(reached) ?? []) downstream.add(next);
    handler.needs = new Set(ordinary.filter((other) => !downstream.has(other)));
    for (const need of handler.needs) dependants.get(need)?.push(handler);
  }
}

/** Depth first, on a stack of its own, since a chain may be as long as the workflow. */
function sorted(jobs: Vertex[]): Vertex[] {
  const done = new Set<Vertex>();
  const open = new Set<Vertex>();
  const stack = [{ job: undefined as Vertex | undefined, needs: jobs.values() as Iterator<Vertex> }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.needs.next();
    if (next.done) {
      stack.pop();
      if (top.job) done.add(top.job);
    } else if (!open.has(next.value)) {
      open.add(next.value);
      stack.push({ job: next.value, needs: next.value.needs.values() });
    } else if (!done.has(next.value)) {
      refuseCycle(
        stack.slice(stack.findIndex(({ job }) => job === next.value)).flatMap(({ job }) => job ?? []),
        next.value,
      );
    }
  }
  return [...done];
}

function refuseCycle(cycle: Vertex[], first: Vertex): void {
  const names = cycle.map(({ name }) => name);
  const shown = names.length > 12 ? [...names.slice(0, 6), "...", ...names.slice(-5)] : names;
  const key = first.each === (cycle[1] ?? first) ? "each" : "needs";
  first.place.at(key).refuse(`these jobs wait for each other in a cycle: ${[...shown, first.name].join(" -> ")}.`);
}
