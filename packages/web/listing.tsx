import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { number } from "#core/counts";

interface Props<Item> {
  /** In the plural. */
  noun: string;
  items: Item[];
  pageSize: number;
  /** What the filter searches. */
  text(item: Item): string;
  head: ComponentChildren;
  row(item: Item): ComponentChildren;
}

/** A table that gains a filter and pages when it is long, so that the document stays small whatever the run's size. */
export function Listing<Item>({ noun, items, pageSize, text, head, row }: Props<Item>) {
  const [filter, setFilter] = useState("");
  const [offset, setOffset] = useState(0);
  const matches = useMemo(() => {
    const words = filter.toLowerCase().match(/\S+/g) ?? [];
    // `x=7` is a whole value, and does not find `x=73`.
    const wanted = words.map((word) => (/.=./.test(word) ? ` ${word} ` : word));
    return items.filter((item) => wanted.every((word) => ` ${text(item).toLowerCase()} `.includes(word)));
  }, [items, filter]);
  const first = offset < matches.length ? offset : 0;
  const last = Math.min(first + pageSize, matches.length);

  return (
    <>
      {(items.length > pageSize || filter) && (
        <div class="toolbar">
          <input
            type="search"
            aria-label={`Filter ${noun}`}
            placeholder={`Filter ${noun}`}
            onInput={({ currentTarget }) => {
              setFilter(currentTarget.value);
              setOffset(0);
            }}
          />
          <output class="quiet">
            {last === 0 ? "No match" : `${number(first + 1)}–${number(last)} of ${number(matches.length)}`}
          </output>
          <button
            type="button"
            aria-label={`Previous ${noun}`}
            disabled={first === 0}
            onClick={() => setOffset(first - pageSize)}
          >
            ‹
          </button>
          <button
            type="button"
            aria-label={`Next ${noun}`}
            disabled={last === matches.length}
            onClick={() => setOffset(last)}
          >
            ›
          </button>
        </div>
      )}
      <div class="scrolls">
        <table class={noun} aria-label={noun}>
          <thead>
            <tr>{head}</tr>
          </thead>
          <tbody>{matches.slice(first, last).map(row)}</tbody>
        </table>
      </div>
    </>
  );
}
