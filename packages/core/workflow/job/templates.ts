import { posix } from "node:path";
import { fillFromRow, type Job, type Publish, type Template } from "../../plan.ts";
import { leavesFolder } from "../files.ts";
import { quoted, suggestion } from "../problems.ts";
import type { Pieces } from "../reading/expressions.ts";
import type { Place } from "../reading/place.ts";
import { defined } from "../resources.ts";
import type { JobFields } from "../schema/job.ts";
import type { Sweep } from "../sweep/sweeps.ts";

/** Compiles the fields of one job that may hold `${{ sweep.x }}`, and checks what they give for every task. */
export class Templates {
  readonly dir?: Template;
  readonly #job: string;
  readonly #sweep?: Sweep;

  /** No `sweep` means that it was refused, so that nothing can be said about its names. */
  constructor(job: string, sweep: Sweep | undefined, dir: Pieces | undefined, place: Place) {
    this.#job = job;
    this.#sweep = sweep;
    if (!dir) return;
    const template = this.#compile(dir, place);
    const good = this.#check([template], place, (path = "") =>
      /[\n\r]/.test(path) ? `${quoted(path)} must be one line.` : outside(path, ""),
    );
    if (good) this.dir = template;
  }

  env(fields: JobFields["env"] = {}, place: Place): Job["env"] {
    const entries = Object.entries(fields);
    return Object.fromEntries(
      entries.map(([name, value]) => [name, Array.isArray(value) ? this.#compile(value, place.at(name)) : value]),
    );
  }

  /** A path relative to `dir`. */
  path(pieces: Pieces, place: Place): Template {
    const template = this.#compile(pieces, place);
    this.#check([template, this.dir ?? ""], place, (path = "", dir = "") => outside(path, dir));
    return template;
  }

  publish({ path, to, ckan }: NonNullable<JobFields["publish"]>[number], place: Place): Publish | undefined {
    const source = this.path(path, place.at("path"));
    if (to && !ckan) {
      const target = this.#compile(to, place.at("to"));
      this.#check([target], place.at("to"), (filled = "") => badTarget(filled));
      return { path: source, to: target };
    }
    if (!ckan || to) return place.refuse('needs either "to" or "ckan".');
    const optional = (key: "name" | "description") => ckan[key] && this.#compile(ckan[key], place.at("ckan", key));
    const dataset = this.#compile(ckan.dataset, place.at("ckan", "dataset"));
    return {
      path: source,
      ckan: defined({ ...ckan, dataset, name: optional("name"), description: optional("description") }),
    };
  }

  #compile(pieces: Pieces, place: Place): Template {
    if (pieces.every((piece) => typeof piece === "string")) return pieces.join("");
    const names = this.#sweep?.table?.names ?? [];
    return pieces.map((piece) => {
      if (typeof piece === "string") return piece;
      if (names.includes(piece.sweep)) return names.indexOf(piece.sweep);
      if (names.length > 0)
        place.refuse(`the sweep of ${this.#job} has no value "${piece.sweep}".  ${suggestion(piece.sweep, names)}`);
      else if (this.#sweep)
        place.refuse(
          `\${{ sweep.${piece.sweep} }} needs a sweep with named values, and the job ${this.#job} has none.`,
        );
      return piece.sweep;
    });
  }

  /** Refuses the first task for which `fault` finds something. */
  #check(templates: Template[], place: Place, fault: (...filled: string[]) => string | undefined): boolean {
    const varies = templates.some((template) => typeof template !== "string");
    for (const row of (varies && this.#sweep?.table?.rows) || [[]]) {
      const message = fault(...templates.map((template) => fillFromRow(template, row)));
      if (message) return place.refuse(message) ?? false;
    }
    return true;
  }
}

function outside(path: string, dir: string): string | undefined {
  if (path === "") return "is empty.";
  if (!/^[/~]|\.\./.test(path)) return undefined;
  const leaves = /^(\/|~(\/|$))/.test(path) || leavesFolder(posix.join(dir, path));
  return leaves ? `${quoted(path)} is outside the run's folder. Use a relative path that stays inside it.` : undefined;
}

function badTarget(to: string): string | undefined {
  if (to === "") return "is empty.";
  if (!/^\w+:\/|^s3:/i.test(to) || /^(s3|https?):\/\/[^\s/]+/.test(to)) return undefined;
  return `${quoted(to)} is not an s3:// URL, an https:// URL or a folder.`;
}
