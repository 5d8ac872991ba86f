import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { quotePath, sh } from "./shell-text.ts";

const piece = fc.oneof(
  fc.string({ unit: "binary", maxLength: 4 }),
  fc.constantFrom("$(echo x)", "`echo x`", "'", '"', "\\", "\n", "*", "~", "{a,b}", "-n", "%s", "\x85", "$HOME"),
);
const texts = fc
  .sample(fc.array(piece), { seed: 4101, numRuns: 2000 })
  .map((pieces) => pieces.join("").replaceAll("\0", ""));

const bash = (code, env) => execFileSync("bash", { input: code, env: { PATH: process.env.PATH, ...env } }).toString();

test.each(["C", "C.UTF-8"])("any text comes back from bash as it went in, in the locale %s", (LC_ALL) => {
  expect(bash(sh`printf '%s\\0' ${texts}`, { LC_ALL }).split("\0")).toEqual([...texts, ""]);
});

test("in a path only variables and a leading ~ are expanded, and their values stay text", () => {
  const path = quotePath("~/$(echo x) '*'/${PLACE}/$PLACE/~");
  expect(bash(`printf %s ${path}`, { HOME: "/h", PLACE: "a  `b`" })).toBe("/h/$(echo x) '*'/a  `b`/a  `b`/~");
});
