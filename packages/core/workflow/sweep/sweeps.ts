import { number } from "../../counts.ts";
import { at } from "../../plan.ts";
import { limits, mebibytes } from "../limits.ts";
import { quoted, WorkflowError } from "../problems.ts";
import type { Place } from "../reading/place.ts";
import type { JobFields } from "../schema/job.ts";
import { parseTable, type Table } from "./table.ts";

export interface Sweep {
  count: number;
  /** Absent for a count. */
  table?: Table;
}

/** Expands the sweeps of one workflow, within limits that all of them share. */
export class Sweeps {
  readonly #readTable: (path: string) => string | undefined;
  readonly #tables = new Map<string, Table | undefined>();
  #tasks = 0;
  #characters = 0;

  constructor(readTable: (path: string) => string | undefined) {
    this.#readTable = readTable;
  }

  /** Nothing, if the sweep was refused. */
  expand(sweep: NonNullable<JobFields["sweep"]>, place: Place): Sweep | undefined {
    if (typeof sweep === "string" && /^[-+]?[\d.]+$/.test(sweep)) {
      const count = Number(sweep);
      if (!Number.isInteger(count) || count < 1) return place.refuse(`a count is a whole number from 1, not ${sweep}.`);
      this.admit(count, place);
      return { count };
    }
    if (typeof sweep !== "string" && !Array.isArray(sweep)) return this.#product(sweep, place);
    const table = typeof sweep === "string" ? this.#table(sweep, place) : listed(sweep, place);
    if (!table) return undefined;
    const characters = table.rows.reduce((sum, row) => sum + sizeOf(row), 0);
    this.admit(table.rows.length, place, characters);
    return { count: table.rows.length, table };
  }

  /** Counts a job's tasks and their values against the limits. */
  admit(tasks: number, place: Place, characters = 0): void {
    this.#tasks += tasks;
    this.#characters += characters;
    if (this.#tasks > limits.tasks) {
      place.stop(`brings the run to ${number(this.#tasks)} tasks. The limit is ${number(limits.tasks)}.`);
    }
    if (this.#characters > limits.sweepCharacters) {
      place.stop(`takes the values of all tasks past the limit of ${mebibytes(limits.sweepCharacters)}.`);
    }
  }

  #product(lists: Record<string, string[]>, place: Place): Sweep | undefined {
    const columns = Object.entries(lists);
    if (columns.length === 0) return place.refuse("is empty.");
    for (const [name, values] of columns) {
      if (values.length === 0) return place.at(name).refuse("has no values, so the job would have no tasks.");
      const repeat = firstRepeat(values);
      if (repeat >= 0) return place.at(name, repeat).refuse(`${quoted(at(values, repeat))} ${repeated}`);
    }
    const count = columns.reduce((product, [, values]) => product * values.length, 1);
    this.admit(
      count,
      place,
      columns.reduce((sum, [, values]) => sum + (sizeOf(values) * count) / values.length, 0),
    );
    let stride = count;
    const strides = columns.map(([, values]) => {
      stride /= values.length;
      return { values, stride };
    });
    const rows = Array.from({ length: count }, (_, index) =>
      strides.map(({ values, stride }) => at(values, Math.floor(index / stride) % values.length)),
    );
    return { count, table: { names: Object.keys(lists), rows } };
  }

  #table(path: string, place: Place): Table | undefined {
    if (this.#tables.has(path)) return this.#tables.get(path);
    try {
      const text = this.#readTable(path);
      if (text === undefined) return place.refuse(`the table ${quoted(path)} was not sent with the workflow.`);
      this.#tables.set(path, parseTable(text, path, place.findings));
      return this.#tables.get(path);
    } catch (error) {
      if (error instanceof WorkflowError || !(error instanceof Error)) throw error;
      return place.refuse(`cannot read the table ${quoted(path)}: ${error.message}`);
    }
  }
}

const repeated = "is there twice. A task is known by its values: add one that tells the repeats apart.";

const sizeOf = (values: string[]) => values.reduce((sum, value) => sum + value.length + 3, 0);

function firstRepeat(values: string[]): number {
  const seen = new Set<string>();
  return values.findIndex((value) => seen.size === seen.add(value).size);
}

function listed(maps: Record<string, string>[], place: Place): Table | undefined {
  const names = [...new Set(maps.flatMap(Object.keys))];
  if (names.length === 0) return place.refuse("is empty.");
  for (const [index, map] of maps.entries()) {
    const lacking = names.filter((name) => map[name] === undefined);
    if (lacking.length > 0)
      return place.at(index).refuse(`lacks ${lacking.join(", ")}. Every row needs the same keys.`);
  }
  const rows = maps.map((map) => names.map((name) => at(map, name)));
  const repeat = firstRepeat(rows.map((row) => row.join("\0")));
  return repeat < 0 ? { names, rows } : place.at(repeat).refuse(`this row ${repeated}`);
}
