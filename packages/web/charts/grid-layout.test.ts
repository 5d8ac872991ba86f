import { expect, test } from "vitest";
import { axesOf } from "./grid-layout.ts";

const product = (lists) =>
  Object.entries(lists).reduce(
    (rows, [name, values]) => rows.flatMap((row) => values.map((value) => ({ ...row, [name]: value }))),
    [{}],
  );

test("a product of two lists has the first down and the second across, spelled as written", () => {
  expect(axesOf(product({ mach: ["0.30", "0.8"], angle: ["0", "2.50", "5"] }))).toEqual({
    down: { name: "mach", labels: ["0.30", "0.8"] },
    across: { name: "angle", labels: ["0", "2.50", "5"] },
  });
});

test("a product of three lists is split where it is nearest to square", () => {
  const axes = axesOf(product({ a: [..."12345"], b: [..."xy"], c: [..."pq"] }));
  expect(axes.across).toEqual({ name: "b, c", labels: ["x, p", "x, q", "y, p", "y, q"] });
});

test("rows that are not a whole product get no axes, which would mislabel them", () => {
  const rows = product({ a: [..."123"], b: [..."xy"] });
  expect(axesOf(rows.slice(0, -1))).toBeUndefined();
  expect(axesOf(rows.with(3, { a: "9", b: "y" }))).toBeUndefined();
  expect(axesOf(product({ a: [..."123"] }))).toBeUndefined();
  expect(axesOf([{}, {}])).toBeUndefined();
});
