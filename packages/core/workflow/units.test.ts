import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../errors.ts";
import { formatSize, formatTime, parseSize, parseTime } from "./units.ts";

test.each([
  ["90s", 90],
  ["1.1h", 3960],
  ["1h 30m", 5400],
  ["2 days", 172_800],
  ["12:00:00", 43_200],
  ["100:00:00", 360_000],
  ["1-02:03:04", 93_784],
])("the time %s is %i seconds", (text, seconds) => expect(parseTime(text)).toBe(seconds));

test.each([
  ["90", "Write 90s, 90m or 90h"],
  ["4:30", "Write 4h30m or 4m30s"],
  ["1:75:00", "is not a time"],
  ["5ms", "is not a time"],
  ["-1h", "is not a time"],
  ["0s", "is not between"],
])("the time %s is refused", (text, message) => expect(() => parseTime(text)).toThrow(message));

test.each([
  ["512M", 512],
  ["1.5G", 1536],
  ["8 GB", 8192],
  ["2TiB", 2 ** 21],
  ["1k", 1],
])("the size %s is %i MiB", (text, mebibytes) => expect(parseSize(text)).toBe(mebibytes));

test.each([
  ["4096", "Write 4096M or 4096G"],
  ["0G", "whole node"],
  ["1,5G", "is not a size"],
])("the size %s is refused", (text, message) => expect(() => parseSize(text)).toThrow(message));

test("what is formatted reads back the same", () => {
  const readsBack = (n) => parseTime(formatTime(n)) === n && parseSize(formatSize(n)) === n;
  fc.assert(fc.property(fc.integer({ min: 1, max: 1e8 }), readsBack), { seed: 1 });
});

test("any text gives a positive whole number or a refusal", () => {
  const texts = fc.string({ unit: fc.constantFrom(..."0019.:- dhmsGkeB") });
  const sound = (text, parse) => {
    try {
      return Number.isSafeInteger(parse(text)) && parse(text) > 0;
    } catch (error) {
      return error instanceof InputError;
    }
  };
  fc.assert(fc.property(texts, fc.constantFrom(parseTime, parseSize), sound), { seed: 1, numRuns: 5000 });
});
