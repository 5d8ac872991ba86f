import { expect, test } from "vitest";
import { messageIn } from "./machines.ts";

test("a function's error is read out of its cause", () => {
  expect(messageIn('{"errorType":"InputError","errorMessage":"No such bucket."}')).toBe("No such bucket.");
});

test.each(["", "Stopped by hand", "null", '{"errorMessage":"cut sho', '{"errorMessage":7}'])(
  "the cause %j is taken as it is",
  (cause) => expect(messageIn(cause)).toBe(cause),
);
