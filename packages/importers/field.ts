import { truthOf } from "#core/workflow/schema/fields";
import type { Place, Remark, Report } from "./report.ts";

/** Numbers stay text, spelled as they were written. */
export type Value = string | boolean | Field[] | Map<string, Field> | undefined;

export interface Origin {
  /** Why there is no value. They are reported when the field is read, so what nothing uses may be missing. */
  faults?: Remark[];
  /** The input that the whole value came from. */
  input?: { name: string; description?: string };
}

/** Surrounds a secret's name in a text, in place of its value. */
export const secretMark = "\uE000";

/** A value of a foreign file that knows where it was written. Reading it as the wrong kind reports an error. */
export class Field {
  private readonly asked = new Set<string>();

  constructor(
    readonly report: Report,
    readonly place: Place,
    readonly path: string,
    readonly value: Value,
    readonly origin: Origin = {},
  ) {}

  /** Another value in this one's place. */
  with(value: Value, origin?: Origin): Field {
    return new Field(this.report, this.place, this.path, value, origin);
  }

  faulty(message: string): Field {
    return this.with(undefined, { faults: [this.remark(message)] });
  }

  child(key: string, value: Value, place = this.place): Field {
    return new Field(this.report, place, this.path ? `${this.path}.${key}` : key, value);
  }

  /** Whether there is something here, even if it could not be worked out. */
  get given(): boolean {
    const { value } = this;
    if (typeof value === "string") return value.trim() !== "";
    if (typeof value === "object") return [...value].length > 0;
    return value !== undefined || this.origin.faults !== undefined;
  }

  /** The first of these keys that is given. */
  get(key: string, ...otherSpellings: string[]): Field {
    if (this.origin.faults) return this;
    const entries = this.entries();
    const name = [key, ...otherSpellings].find((spelling) => entries.get(spelling)?.given) ?? key;
    this.asked.add(name);
    const absent = this.child(name, undefined);
    return entries.get(name) ?? absent.with(undefined, { input: this.origin.input });
  }

  entries(): Map<string, Field> {
    if (this.value instanceof Map) return this.value;
    if (this.given) this.error("must be a map.");
    return new Map();
  }

  /** A lone value counts as a list of one. */
  items(): Field[] {
    if (Array.isArray(this.value)) return this.value;
    return this.given ? [this] : [];
  }

  /** The text with any secrets still marked in it; empty if there is none. */
  marked(): string {
    if (this.origin.input) this.report.inlined.add(this.origin.input.name);
    if (typeof this.value === "string" || typeof this.value === "boolean") return String(this.value);
    if (this.given) this.error("must be text or a number.");
    return "";
  }

  text(): string | undefined {
    const [text, secret] = this.marked().trim().split(secretMark);
    if (secret === undefined) return text || undefined;
    return this.error(`the secret "${secret}" would be written into the workflow. Put a plain value here.`);
  }

  required(): string | undefined {
    return this.given ? this.text() : this.error("is required.");
  }

  integer(least = 0): number | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    if (/^-?\d+(\.0+)?$/.test(text) && Number(text) >= least) return Number(text);
    return this.error(`"${text}" must be a whole number, ${least} or more.`);
  }

  /** These files were written for YAML 1.1, where `yes` and `off` are booleans. */
  flag(): boolean | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    return truthOf(text) ?? this.error(`"${text}" must be true or false.`);
  }

  /** Keys that need neither a translation nor a warning. */
  accept(...keys: string[]): void {
    for (const key of keys) this.asked.add(key);
  }

  /** Warns of each key that was never asked for, so that nothing is dropped in silence. */
  warnOfRest(why = "has no equivalent, and is left out."): void {
    for (const [key, field] of this.entries()) if (!this.asked.has(key) && field.given) field.warn(why);
  }

  warn(message: string): undefined {
    this.report.warnings.push(this.remark(message));
  }

  /** A field that could not be worked out reports that cause instead. */
  error(message: string): undefined {
    const from = this.origin.input ? ` It comes from the input "${this.origin.input.name}".` : "";
    this.report.errors.push(...(this.origin.faults ?? [this.remark(message + from)]));
  }

  private remark(message: string): Remark {
    return { place: this.place, message: this.path ? `${this.path}: ${message}` : message };
  }
}
