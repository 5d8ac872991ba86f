import type { z } from "zod";
import { limits } from "../limits.ts";
import { describe, type Problem, WorkflowError } from "../problems.ts";
import { childOf, type Document, isMap, type Key } from "./document.ts";
import { report } from "./issues.ts";

/** Collects problems and warnings, so that the user gets all of them at once. */
export class Findings {
  readonly #problems = new Map<string, Problem>();
  readonly #warnings = new Map<string, string>();

  open(document: Document): Place {
    for (const problem of document.problems) this.add(problem);
    return new Place(this, document, [], document.value);
  }

  add(problem: Problem): void {
    this.#problems.set(describe(problem), problem);
    if (this.#problems.size < limits.problems) return;
    throw new WorkflowError([
      ...this.#sorted(),
      { file: problem.file, message: `stopped after ${limits.problems} problems.` },
    ]);
  }

  /** The same warning is given once, however many jobs it holds for. */
  warn(message: string, locate: () => Omit<Problem, "message">): void {
    if (this.#warnings.has(message) || this.#warnings.size === limits.problems) return;
    this.#warnings.set(message, describe({ ...locate(), message }));
  }

  get warnings(): string[] {
    return [...this.#warnings.values()];
  }

  throwIfAny(): void {
    if (this.#problems.size > 0) throw this.error();
  }

  error(): WorkflowError {
    return new WorkflowError(this.#sorted());
  }

  #sorted(): Problem[] {
    return [...this.#problems.values()].sort(
      (a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
    );
  }
}

/** A value in a file, which knows where it is. */
export class Place {
  readonly findings: Findings;
  readonly value: unknown;
  readonly #document: Document;
  readonly #path: Key[];

  constructor(findings: Findings, document: Document, path: Key[], value: unknown) {
    this.findings = findings;
    this.#document = document;
    this.#path = path;
    this.value = value;
  }

  at(...keys: Key[]): Place {
    return new Place(this.findings, this.#document, [...this.#path, ...keys], keys.reduce(childOf, this.value));
  }

  holding(value: unknown): Place {
    return new Place(this.findings, this.#document, this.#path, value);
  }

  /** Whether the user wrote this key, with a good value or not. */
  has(key: string): boolean {
    return childOf(this.value, key) !== undefined;
  }

  entries(): [string, Place][] {
    return isMap(this.value) ? Object.keys(this.value).map((key) => [key, this.at(key)]) : [];
  }

  /** The keys that are right. The others are reported and left out, so that checking can go on. */
  read<Schema extends z.ZodObject>(schema: Schema): Partial<z.output<Schema>> {
    const fields = this.value ?? {};
    const result = schema.safeParse(fields);
    if (result.success && isMap(fields)) return result.data;
    if (!isMap(fields)) {
      this.refuse(`must be a map, with keys such as ${Object.keys(schema.shape).slice(0, 3).join(", ")}.`);
      return {};
    }
    const issues = result.error?.issues ?? [];
    for (const issue of issues) report(issue, this);
    const wrong = new Set(issues.flatMap((issue) => issue.path[0] ?? ("keys" in issue ? issue.keys : [])));
    return schema.safeParse(Object.fromEntries(Object.entries(fields).filter(([key]) => !wrong.has(key)))).data ?? {};
  }

  refuse(message: string): undefined {
    this.findings.add({ ...this.#locate("value"), message });
  }

  /** Past a limit, reading on would be the very work that the limit guards against. */
  stop(message: string): never {
    this.refuseKey(message);
    throw this.findings.error();
  }

  refuseKey(message: string | undefined): undefined {
    if (message) this.findings.add({ ...this.#locate("key"), message });
  }

  warn(message: string): void {
    this.findings.warn(message, () => this.#locate("key"));
  }

  #locate(part: "key" | "value"): Omit<Problem, "message"> {
    const path = this.#path
      .map((key) => (typeof key === "number" ? `[${key}]` : `.${key.slice(0, 100)}`))
      .join("")
      .replace(/^\./, "");
    return { ...this.#document.locate(this.#path, part), ...(path && { path }) };
  }
}
