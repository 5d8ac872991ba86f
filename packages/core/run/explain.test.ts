import { expect, test } from "vitest";
import { PaperRun } from "#test/support/paper-run";

test.each([
  [3, "It exited with code 3."],
  [127, "It exited with code 127 (a command was not found)."],
  [139, "It exited with code 139 (SIGSEGV: a segmentation fault)."],
])("exit code %i is explained as far as bash gives it a meaning", (code, message) => {
  const run = new PaperRun({ clusters: { lab: { scheduler: "slurm" } }, jobs: { a: { run: "x" } } });
  run.report(run.endRecords(0, "exit", code));
  expect(run.view().jobs.a.message).toBe(message);
});
