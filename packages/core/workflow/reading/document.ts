import { EVENT_ID, type Event, getScalarValue, SCALAR_STYLE } from "js-yaml";
import { at } from "../../plan.ts";
import { limits, mebibytes } from "../limits.ts";
import { type Problem, quoted, WorkflowError } from "../problems.ts";
import { positionsIn } from "./positions.ts";
import { type Dialect, parseYaml } from "./syntax.ts";

export type Key = string | number;
type Fields = Record<string, unknown>;

/** What each key and value counts for beside its text, so that many small ones cannot fill the memory. */
const overhead = 24;

export const isMap = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/**
 * A YAML or JSON file as maps, lists, nulls and text. No scalar is given a type here, so `007` and `12:00:00` keep
 * their spelling until the schema says what they are. Only Python's dialect has booleans.
 */
export class Document {
  readonly value: unknown;
  readonly filename: string;
  /** Faults that leave the rest of the file readable. */
  readonly problems: Problem[] = [];
  readonly #text: string;
  readonly #dialect: Dialect;
  readonly #positionOf?: ReturnType<typeof positionsIn>;
  readonly #events: Event[];
  readonly #offsets = new Map<unknown, Map<Key, { key: number; value: number }>>();
  readonly #anchors = new Map<string, { value: unknown; size: number }>();
  #next = 1;
  #size = 0;

  constructor(source: string | object, filename: string, dialect: Dialect = "strict") {
    this.filename = filename;
    this.#dialect = dialect;
    const text = typeof source === "string" ? source : JSON.stringify(source);
    const parsed = parseYaml(text.replace(/^\uFEFF/, ""), dialect);
    this.#text = parsed.text;
    if (typeof source === "string") this.#positionOf = positionsIn(parsed.text);
    if ("message" in parsed) this.#stop(parsed.offset, parsed.message);
    this.#events = parsed.events;
    this.value = this.#events.length > 0 ? this.#node() : null;
    const extra = this.#events.slice(this.#next).find((event) => offsetOf(event) >= 0);
    if (extra) this.#stop(offsetOf(extra), "a second YAML document starts here. Keep one in a file.");
  }

  /** Where a key or its value is written; for one that is not, the nearest key above it. */
  locate(path: Key[], part: "key" | "value"): Omit<Problem, "message"> {
    let [node, offset] = [this.value, 0];
    for (const [depth, key] of path.entries()) {
      const entry = this.#offsets.get(node)?.get(key);
      if (!entry) break;
      node = childOf(node, key);
      offset = part === "value" && depth === path.length - 1 && typeof node === "string" ? entry.value : entry.key;
    }
    return this.#position(offset);
  }

  #position(offset: number): Omit<Problem, "message"> {
    return { file: this.filename, ...(offset >= 0 && this.#positionOf?.(offset)) };
  }

  #stop(offset: number, message: string): never {
    throw new WorkflowError([...this.problems, { ...this.#position(offset), message }]);
  }

  #node(): unknown {
    const event = at(this.#events, this.#next++);
    if (!("anchorStart" in event)) return null;
    const anchor = this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.#alias(anchor, offsetOf(event));
    const tag = this.#text.slice(event.tagStart, event.tagEnd);
    if (tag && !/^!!(str|int|float|bool|null|map|seq)$/.test(tag)) {
      this.#stop(event.tagStart, `YAML reads ${tag} as a tag. Put quotes around a value that starts with "!".`);
    }
    const before = this.#size;
    this.#grow(overhead, offsetOf(event));
    let value: unknown;
    if (event.type === EVENT_ID.SCALAR) {
      const text = getScalarValue(this.#text, event);
      if (text.includes("\0")) this.#stop(offsetOf(event), "a value cannot hold a NUL character.");
      this.#size += text.length;
      const bare = event.style === SCALAR_STYLE.PLAIN && tag !== "!!str";
      value = bare ? meaningOf(text, this.#dialect) : text;
    } else value = event.type === EVENT_ID.SEQUENCE ? this.#list() : this.#map();
    if (anchor) this.#anchors.set(anchor, { value, size: this.#size - before });
    return value;
  }

  #alias(name: string, offset: number): unknown {
    const anchor = this.#anchors.get(name);
    if (!anchor)
      this.#stop(offset, `no anchor &${name} comes before this. Put quotes around a value that starts with "*".`);
    this.#grow(anchor.size, offset);
    return anchor.value;
  }

  #grow(characters: number, offset: number): void {
    this.#size += characters;
    if (this.#size <= limits.expandedCharacters) return;
    this.#stop(
      offset,
      `with any aliases written out, the file is past the limit of ${mebibytes(limits.expandedCharacters)}.`,
    );
  }

  /** The offset of each entry in turn, up to the end of the open list or map. */
  *#entries(): Generator<number> {
    while (at(this.#events, this.#next).type !== EVENT_ID.POP) yield offsetOf(at(this.#events, this.#next));
    this.#next++;
  }

  #list(): unknown[] {
    const list: unknown[] = [];
    const offsets = new Map();
    for (const offset of this.#entries()) offsets.set(list.push(this.#node()) - 1, { key: offset, value: offset });
    this.#offsets.set(list, offsets);
    return list;
  }

  #map(): Fields {
    const map: Fields = {};
    const offsets = new Map<Key, { key: number; value: number }>();
    const merged: unknown[] = [];
    for (const offset of this.#entries()) {
      const written = this.#node();
      const key = written instanceof Object || this.#dialect === "strict" ? written : String(written);
      if (typeof key !== "string")
        this.#stop(offset, 'a key must be text. Put quotes around a value that starts with "{".');
      if (key === "__proto__") this.#stop(offset, '"__proto__" cannot be a key.');
      const place = { key: offset, value: offsetOf(at(this.#events, this.#next)) };
      const value = this.#node();
      if (key === "<<" && [value].flat().every(isMap)) merged.push(...[value].flat());
      else if (!offsets.has(key) || this.#dialect === "python") {
        map[key] = value;
        offsets.set(key, place);
      } else if (this.problems.length < limits.problems) {
        this.problems.push({ ...this.#position(offset), message: `the key ${quoted(key)} appears twice in this map.` });
      }
    }
    for (const source of merged) {
      for (const [key, place] of this.#offsets.get(source) ?? []) {
        if (offsets.has(key)) continue;
        map[key] = childOf(source, key);
        offsets.set(key, place);
      }
    }
    this.#offsets.set(map, offsets);
    return map;
  }
}

function meaningOf(bare: string, dialect: Dialect): string | boolean | null {
  if (bare === "" || bare === "~" || bare === "null") return null;
  const isWord = dialect === "python" && /^(true|True|TRUE|false|False|FALSE|Null|NULL)$/.test(bare);
  return isWord ? JSON.parse(bare.toLowerCase()) : bare;
}

export function childOf(node: unknown, key: Key): unknown {
  if (Array.isArray(node)) return node[Number(key)];
  return isMap(node) && Object.hasOwn(node, key) ? node[key] : undefined;
}

function offsetOf(event: Event): number {
  if (event.type === EVENT_ID.ALIAS) return event.anchorStart - 1;
  if (event.type !== EVENT_ID.SCALAR) return "start" in event ? event.start : -1;
  const inQuotes = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED;
  return event.valueStart - Number(inQuotes);
}
