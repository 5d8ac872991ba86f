import { expect, test } from "vitest";
import { layOut, partToDraw } from "./graph-layout.ts";

test("a need that other needs imply is not drawn, but a partner is", () => {
  const jobs = { a: { needs: [] }, b: { needs: ["a"] }, c: { needs: ["b"] }, d: { needs: ["a", "c"], each: "b" } };
  expect(partToDraw(jobs, "a").links.map(({ from, to }) => from + to)).toEqual(["ab", "bc", "cd", "bd"]);
});

test("branches lie from top to bottom as they were written", () => {
  const jobs = { root: { needs: [] }, x: { needs: ["root"] }, y: { needs: ["root"] }, z: { needs: ["root"] } };
  const [, x, y, z] = layOut(partToDraw(jobs, "root")).boxes.map((box) => box.y);
  expect([x < y, y < z]).toEqual([true, true]);
});
