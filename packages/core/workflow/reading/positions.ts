import { at } from "../../plan.ts";

/** Turns offsets in a text into lines and columns, both from 1. The lines are found when first asked for. */
export function positionsIn(text: string): (offset: number) => { line: number; column: number } {
  const starts: number[] = [];
  return (offset) => {
    if (starts.length === 0) {
      starts.push(0);
      for (const end of text.matchAll(/\r\n?|\n/g)) starts.push(end.index + end[0].length);
    }
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (at(starts, middle) <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: offset - at(starts, low) + 1 };
  };
}
