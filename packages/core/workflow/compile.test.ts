import { expect, test } from "vitest";
import { compile } from "./compile.ts";

test("the smallest workflow runs on this machine", () => {
  const { plan } = compile({ workflow: "jobs:\n  hello:\n    run: echo hello\n", filename: "hi.yaml" });
  expect(plan).toMatchObject({
    name: "hi",
    clusters: { local: { scheduler: "shell" } },
    jobs: [{ name: "hello", cluster: "local", body: { run: "echo hello" }, taskCount: 1 }],
  });
});
