import { expect, test } from "vitest";
import { thisMachine } from "#local/settings";
import { applicationOf, testStack } from "#test/support/stack";
import { call } from "./calls.ts";
import { partition } from "./table.ts";

test("a call keeps its command when the first write of its row lands again, late", async () => {
  const repeats = [];
  const { stage } = testStack(applicationOf(), {
    runner: async () => ({ exitCode: 0, stdout: "", stderr: "" }),
    intercept({ operation }, perform) {
      if (operation === "PutItem") repeats.push(perform);
      return perform();
    },
  });
  await call(stage, "token", { site: { instance: thisMachine, user: "anyone" }, script: "true" }, 60);
  expect(repeats).toHaveLength(1);
  await repeats[0]();
  expect(await partition(stage, "calls")).toMatchObject([{ token: "token", command: { instance: thisMachine } }]);
});
